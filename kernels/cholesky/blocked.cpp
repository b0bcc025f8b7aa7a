#include "embedded/kernels/cholesky/blocked.cl.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/cholesky/recursion.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/split_f32.hpp"

namespace tilefit {
namespace {

struct Blocked {
  int block = 32;         // Columns that the panel kernels factor at once.
  int outer_block = 256;  // Columns that are factored before the rest of the matrix is updated.
  int group_size = 64;
  int local_pad = 0;        // Elements after each line of the diagonal block in local memory.
  int local_transpose = 0;  // Whether those lines are rows.
};

class BlockedVariant final : public VariantOf<Blocked> {
 public:
  BlockedVariant()
      : VariantOf({.name = "cholesky_blocked",
                   .scope = {ops::potrf, blas_types, {"uplo"}},
                   .revision = 1,
                   .files = {number_source(), embedded::kernels_cholesky_blocked},
                   .parameters = {
                       axis("block", &Blocked::block, {8, 16, 32, 64}),
                       launch_axis("outer_block", &Blocked::outer_block, {64, 128, 192, 256, 384, 512, 768, 1024}),
                       axis("group_size", &Blocked::group_size, {1, 2, 4, 8, 16, 32, 64, 128, 256}),
                       axis("local_pad", &Blocked::local_pad, {0, 1, 4}),
                       axis("local_transpose", &Blocked::local_transpose, {0, 1}),
                   }}) {}

  bool suits(Setting /*setting*/) const override { return true; }

  // The products within an outer block are narrow and those after it are wide, so each kind has its own GEMM.
  std::vector<Child> children(const Problem& p) const override {
    const Size height = with_rest_of(p.n, std::max<Size>(8, p.n / 16 * 8));
    const Size width = std::clamp<Size>(p.n / 32 * 8, 8, 64);
    return {{"panel", update_problem(p, height, width, width, Math::native)},
            {"trailing", typical_trailing_update(p, p.n >= 8192 ? 512 : 256)}};
  }

 private:
  Verdict rules(const Blocked& b, Setting setting) const override {
    if (b.group_size > setting.device.max_group_size) return reject("the work-group is too large");
    if (setting.problem.math == Math::split && b.outer_block < least_split_depth) {
      return reject("the updates are too shallow for split arithmetic");
    }
    if (Size{b.block} * (b.block + b.local_pad + 1) * bytes_of(setting.problem.type) > setting.device.local_bytes) {
      return reject("the diagonal block exceeds local memory");
    }
    return accept();
  }

  Verdict prune(const Blocked& b, Setting setting) const override {
    const Size n = setting.problem.n;
    const bool has_rivals = !is_complex(setting.problem.type);
    if (has_rivals && setting.on_cpu()) return reject("it has no vectors");
    if (has_rivals && setting.device.max_group_size >= 128) return reject("other variants need far fewer launches");
    if (b.block > std::max<Size>(8, 2 * n - 1) || b.outer_block > std::max<Size>(64, 2 * n - 1)) {
      return reject("a smaller block already covers the matrix");
    }
    if (b.group_size < 32 && !setting.on_cpu()) return reject("the work-group does not suit the device");
    return accept();
  }

  // Narrow blocks mean more launches, and more passes over the matrix.
  double estimate(const Blocked& b, Setting setting) const override {
    const auto loss = [&](int width, double half_speed_at) {
      return width >= setting.problem.n ? 0 : half_speed_at / width;
    };
    return 1 / (1 + loss(b.block, 16) + loss(b.outer_block, 32));
  }

  std::vector<Blocked> suggest(Setting setting) const override {
    const Size n = setting.problem.n;
    // A row of 32 would not stay in registers; with Intel's compiler, in no type.
    const bool is_bulky = bytes_of(setting.problem.type) > 8 || !setting.device.more_registers_option.empty();
    Blocked first{.block = n <= 8 ? 8 : n <= 16 || is_bulky ? 16 : 32, .outer_block = n >= 8192 ? 512 : 256};
    first.group_size = n <= 32 ? 32 : 128;
    first.local_pad = 4;
    Blocked wider = first;
    if (n > 32) wider.block *= 2;
    return {first, wider, {.block = 16, .group_size = 16}, {.block = 8, .group_size = 1}};
  }

  void define_derived(Source& source, const Blocked& /*blocked*/, Setting setting) const override {
    source.define("unrolled", setting.on_cpu() ? 0 : 1);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Blocked& b = parts.params;
    const Problem& p = parts.setting.problem;
    const FactorPanel factor_panel =
        in_two_launches(p, parts.launcher("cholesky_diagonal", b.group_size),
                        parts.launcher("cholesky_solve", b.group_size), [rows = b.group_size](Size) { return rows; });
    const auto& gemms = parts.choice.children;
    return plan_on(
        {b.block, b.outer_block, 0, {gemms.at("panel"), Math::native}, {gemms.at("trailing"), p.math}, factor_panel}, p,
        parts.context);
  }
};

}  // namespace

const Variant& cholesky_blocked() {
  static const BlockedVariant variant;
  return variant;
}

}  // namespace tilefit
