#include "embedded/kernels/gemm/plain.cl.hpp"
#include "kernels/common/variable.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/epilogue.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/schedule.hpp"

namespace tilefit {
namespace {

struct Plain {
  int group_size = 64;
};

class PlainVariant final : public VariantOf<Plain> {
 public:
  PlainVariant()
      : VariantOf({.name = "gemm_plain",
                   .scope = variable_gemm_scope(ops::gemm.types),
                   .revision = 1,
                   .files = with_epilogue_files(with_schedule_files({embedded::kernels_gemm_plain})),
                   .parameters = {axis("group_size", &Plain::group_size, {1, 16, 32, 64, 128, 256})}}) {}

  bool suits(Setting /*setting*/) const override { return true; }

 private:
  Verdict rules(const Plain& plain, Setting setting) const override {
    return plain.group_size <= setting.device.max_group_size ? accept() : reject("the work-group is too large");
  }

  Verdict prune(const Plain& /*plain*/, Setting setting) const override {
    const Problem& p = setting.problem;
    return std::min({p.m, p.n, p.k}) <= 32 ? accept() : reject("large products need operands that are used again");
  }

  double estimate(const Plain& /*plain*/, Setting /*setting*/) const override { return 0.03; }

  std::vector<Plain> suggest(Setting /*setting*/) const override { return {{64}, {16}, {1}}; }

  void define_derived(Source& source, const Plain& /*plain*/, Setting setting) const override {
    define_epilogue(source, setting.problem);
    define_batching(source, setting.problem);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Launcher multiply = parts.launcher("gemm_plain", parts.params.group_size);
    const Problem& p = parts.setting.problem;
    const auto launch = [multiply, p](Queue& queue, const Operands& x, auto... schedule) {
      multiply(queue, ceil_div(most_tiles(p, 1, 1), multiply.group_size()), p.m, p.n, p.k, p.batch,
               factor_argument(p, x.alpha), x.a, int{a_is_along_k(p)}, int{p.transa == Trans::conjugate}, x.b,
               int{b_is_along_k(p)}, int{p.transb == Trans::conjugate}, factor_argument(p, x.beta), x.c,
               static_cast<int>(p.uplo), epilogue_arguments(p, x), schedule...);
    };
    if (!p.is_variable) return plan_of(launch);
    return after_schedule(p, 1, 1, parts.context.compiler,
                          plan_of([launch](Queue& queue, const Operands& x) { launch(queue, x, x.workspace); }));
  }
};

}  // namespace

const Variant& gemm_plain() {
  static const PlainVariant variant;
  return variant;
}

}  // namespace tilefit
