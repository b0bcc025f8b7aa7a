#include "embedded/kernels/solve/divisor.cl.hpp"
#include "embedded/kernels/solve/fused.cl.hpp"
#include "kernels/common/cooperation.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/solve/halving.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

struct Fused {
  int block = 128;  // Unknowns of a launch, and equations of a work-group.
  int sides = 1;
  int step = 8;   // Unknowns that are found between two barriers.
  int parts = 2;  // Work-items of an equation.
  int held = 32;  // Columns in a work-item's registers.

  int threads() const { return block * parts; }
  Size chains(const Problem& p) const { return ceil_div(count_of_sides(p), sides) * p.batch; }
  int data_registers(Type type) const { return (held + 2 * step + 2 * sides) * bytes_of(type) / 4; }
  Size local_bytes(const Problem& p) const {
    const int turned = equations_are_rows(p) ? 1 : threads() * (step + 1);
    return Size{sides * (block + threads()) + turned + 2 * step * (step + sides)} * bytes_of(p.type) + 64;
  }
};

class FusedVariant final : public VariantOf<Fused> {
 public:
  FusedVariant()
      : VariantOf(
            {.name = "trsm_fused",
             .scope = trsm_scope(),
             .revision = 1,
             .files = {number_source(), embedded::kernels_solve_divisor, embedded::kernels_solve_fused},
             .parameters = {axis("block", &Fused::block, {32, 64, 128, 256}), axis("sides", &Fused::sides, {1, 2, 4}),
                            axis("step", &Fused::step, {4, 8, 16}), axis("parts", &Fused::parts, {1, 2, 4}),
                            axis("held", &Fused::held, {8, 16, 32, 64})}}) {}

  // Each chain reads the whole matrix.
  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    return !setting.on_cpu() && !has_ptx_ordering(setting.device) && order_of(p) > 128 &&
           count_of_sides(p) * p.batch <= 32;
  }

 private:
  Verdict rules(const Fused& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (t.parts * t.held > t.block) return reject("the parts hold more than a block");
    if (t.step > t.held) return reject("a step exceeds the columns that are held");
    if (t.threads() > std::min(256, setting.device.max_group_size)) return reject("the work-group is too large");
    if (t.data_registers(p.type) > 256) return reject("the columns exceed any device's registers");
    if (t.local_bytes(p) > setting.device.local_bytes) return reject("a step exceeds local memory");
    return order_of(p) < 1 << 30 ? accept() : reject("its indices would exceed 32 bits");
  }

  Verdict prune(const Fused& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (setting.on_cpu()) return reject("it is made for work-items that run in lockstep");
    if (has_ptx_ordering(setting.device)) return reject("its launches take longer than a whole pipeline");
    if (order_of(p) <= 64 || count_of_sides(p) > 256) return reject("a team for each side does better");
    if (t.block >= 2 * order_of(p)) return reject("most of the block lies outside the matrix");
    return t.sides < 2 * count_of_sides(p) ? accept() : reject("most of its sides are idle");
  }

  // In the time of one unknown. A launch takes as long as many, and so does each wait for memory.
  double estimate(const Fused& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const double groups = static_cast<double>(t.chains(p) * ceil_div(order_of(p), t.block)) / 2;
    const double load = std::max(1.0, groups * t.threads() / 1024 / setting.device.hardware.compute_units);
    return 1 / (256.0 / t.block + load * (0.5 + t.sides / 2.0 + 4.0 / t.step + 256.0 / (t.parts * t.held)));
  }

  std::vector<Fused> suggest(Setting setting) const override {
    const Problem& p = setting.problem;
    const int sides = count_of_sides(p) <= 8 ? 1 : 2;
    if (setting.on_cpu()) return {{32, 2, 4, 2, 8}};
    Fused t{128, sides, 8};
    const auto is_tight = [&] { return 4 * t.data_registers(p.type) > 3 * setting.device.item_registers; };
    if (is_tight()) t.held = 16;
    if (is_tight()) t.step = 4;
    if (is_tight()) t.held = 8;
    return {t, {64, sides, t.step, 2, t.held}, {64, 1, 4, 2, 8}, {32, 1, 4, 1, 8}};
  }

  void define_derived(Source& source, const Fused& /*fused*/, Setting setting) const override {
    source.define("lies_down", equations_are_rows(setting.problem) ? 1 : 0);
    source.define("unrolled", setting.on_cpu() ? 0 : 1);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Fused& t = parts.params;
    const Problem& p = parts.setting.problem;
    const Size blocks = ceil_div(order_of(p), t.block);
    const Launcher first = parts.launcher("trsm_first_block", t.threads());
    const Launcher next = blocks > 1 ? parts.launcher("trsm_next_block", t.threads()) : first;
    return plan_of([=](Queue& queue, const Operands& operands) {
      const ForwardBlock x(p, {operands.a, operands.c, order_of(p), operands.alpha});
      for (Size step = 0; step < blocks; ++step) {
        (step == 0 ? first : next)(
            queue, t.chains(p) * (step == 0 ? 1 : blocks - step), static_cast<int>(order_of(p)), static_cast<int>(step),
            count_of_sides(p), t.chains(p), scalar_argument(p.type, operands.alpha), x.a, x.down, x.across,
            int{p.diagonal == Diagonal::unit}, int{p.transa == Trans::conjugate}, x.c, x.along, x.apart);
      }
    });
  }
};

}  // namespace

const Variant& trsm_fused() {
  static const FusedVariant variant;
  return variant;
}

}  // namespace tilefit
