#include "kernels/registry.hpp"

#include <algorithm>

#include "kernels/cholesky/cholesky.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/inverse/inverse.hpp"
#include "kernels/libraries/library_variant.hpp"
#include "kernels/solve/solve.hpp"
#include "kernels/update/update.hpp"

namespace tilefit {

std::span<const Op> operations() {
  static constexpr auto all = std::to_array<Op>({ops::gemm, ops::potrf, ops::syrk, ops::herk, ops::trsm, ops::potrs,
                                                 ops::posv, ops::logdet, ops::trtri, ops::potri, ops::potrf_update});
  return all;
}

const Registry& built_in_variants() {
  static const Registry variants{
      // GEMM.
      &gemm_by_reals(), &gemm_lanes(), &gemm_streamed(), &gemm_packed(), &gemm_direct(), &gemm_wgmma(), &gemm_mma(),
      &gemm_widened(), &gemm_cooperative(), &gemm_tiled(), &gemm_plain(),
      // Cholesky.
      &cholesky_lanes(), &cholesky_strips(), &cholesky_team(), &cholesky_tiles(), &cholesky_panels(), &cholesky_fused(),
      &cholesky_fused_panels(), &cholesky_blocked(),
      // What is built on those.
      &syrk_by_gemm(), &herk_by_gemm(), &trsm_vectors(), &trsm_strips(), &trsm_pipeline(), &trsm_fused(), &trsm_team(),
      &trsm_blocked(), &potrs_lanes(), &potrs_team(), &potrs_by_trsm(), &posv_lanes(), &posv_team(), &posv_by_potrs(),
      &logdet_plain(), &trtri_by_trsm(), &potri_by_trsm(), &update_pipeline(), &update_rotations(),
      // Vendors' libraries.
      &cublas_variant(), &cublaslt_variant(), &cusolver_variant(), &clblast_variant()};
  return variants;
}

const Variant* find_variant(const Registry& registry, std::string_view name) {
  const auto found = std::ranges::find(registry, name, &Variant::name);
  return found != registry.end() ? *found : nullptr;
}

Choice with_children(const Variant& variant, Config config, const Problem& problem, const Resolver& resolve) {
  Choice choice{&variant, std::move(config)};
  for (const Child& child : variant.children(problem)) choice.children[child.role] = resolve(child.problem);
  return choice;
}

const Variant* leading_variant(const Registry& registry, Setting setting) {
  const auto found = std::ranges::find_if(registry, [&](const Variant* variant) {
    return variant->op() == setting.problem.op && variant->suits(setting) && !variant->suggestions(setting).empty();
  });
  return found != registry.end() ? *found : nullptr;
}

bool is_contender(const Variant& variant, const Registry& registry, Setting setting) {
  const auto has_hope = [&](const Config& config) { return static_cast<bool>(variant.worth_trying(config, setting)); };
  return std::ranges::any_of(variant.suggestions(setting), has_hope) || &variant == leading_variant(registry, setting);
}

Resolver first_defaults(const Registry& registry, const DeviceInfo& device) {
  return [&](const Problem& child) { return default_choices(registry, {child, device}).at(0); };
}

std::vector<Choice> default_choices(const Registry& registry, Setting setting, const Resolver& resolve) {
  const Resolver first_default = first_defaults(registry, setting.device);
  std::vector<Choice> choices;
  for (const Variant* variant : registry) {
    if (variant->op() != setting.problem.op || !variant->suits(setting)) continue;
    for (Config& config : variant->suggestions(setting)) {
      choices.push_back(with_children(*variant, std::move(config), setting.problem, resolve ? resolve : first_default));
    }
  }
  return choices;
}

}  // namespace tilefit
