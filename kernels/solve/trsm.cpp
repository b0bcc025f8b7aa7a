#include "embedded/kernels/solve/trsm.cl.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/solve/halving.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

struct Trsm {
  int block = 32;  // Unknowns that are found by substitution at once.
  int group_size = 64;
};

class TrsmVariant final : public VariantOf<Trsm> {
 public:
  TrsmVariant()
      : VariantOf({.name = "trsm_blocked",
                   .scope = trsm_scope(),
                   .revision = 1,
                   .files = {number_source(), embedded::kernels_solve_trsm},
                   .parameters = {axis("block", &Trsm::block, {8, 16, 32, 64}),
                                  axis("group_size", &Trsm::group_size, {1, 16, 32, 64, 128, 256})}}) {}

  bool suits(Setting /*setting*/) const override { return true; }

  std::vector<Child> children(const Problem& p) const override { return {typical_update(p)}; }

 private:
  Verdict rules(const Trsm& t, Setting setting) const override {
    if (t.group_size > setting.device.max_group_size) return reject("the work-group is too large");
    if (Size{t.block} * t.block * bytes_of(setting.problem.type) > setting.device.local_bytes) {
      return reject("the diagonal block exceeds local memory");
    }
    return accept();
  }

  Verdict prune(const Trsm& t, Setting setting) const override {
    if (t.block > std::max<Size>(8, 2 * order_of(setting.problem) - 1))
      return reject("a smaller block already covers the matrix");
    return t.group_size >= 16 ? accept() : reject("too few work-items share each copy of the block");
  }

  // Narrow blocks mean more launches.
  double estimate(const Trsm& t, Setting setting) const override {
    return t.block >= order_of(setting.problem) ? 1 : 1 / (1 + 16.0 / t.block);
  }

  std::vector<Trsm> suggest(Setting setting) const override {
    const Size order = order_of(setting.problem);
    // Intel's compiler keeps larger blocks of unknowns in memory.
    const int most = setting.device.more_registers_option.empty() ? 32 : bytes_of(setting.problem.type) > 4 ? 8 : 16;
    return {{std::min(most, order <= 8 ? 8 : order <= 16 ? 16 : 32), 64}, {16, 16}, {8, 1}};
  }

  void define_derived(Source& source, const Trsm& /*trsm*/, Setting setting) const override {
    source.define("unrolled", setting.on_cpu() ? 0 : 1);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Problem& p = parts.setting.problem;
    const Launcher substitute = parts.launcher("trsm_block", parts.params.group_size);
    return plan_by_halves(
        p, parts.params.block, parts.choice, parts.context, [=](Queue& queue, const SolveBlock& block) {
          const ForwardBlock x(p, block);
          const Size sides = count_of_sides(p);
          substitute(queue, ceil_div(sides, substitute.group_size()) * p.batch, sides,
                     static_cast<unsigned>(block.size), scalar_argument(p.type, block.alpha), x.a, x.down, x.across,
                     int{p.diagonal == Diagonal::unit}, int{p.transa == Trans::conjugate}, x.c, x.along, x.apart);
        });
  }
};

}  // namespace

const Variant& trsm_blocked() {
  static const TrsmVariant variant;
  return variant;
}

}  // namespace tilefit
