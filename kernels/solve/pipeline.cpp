#include "embedded/kernels/common/device_atomics.cl.hpp"
#include "embedded/kernels/common/hand_over.cl.hpp"
#include "embedded/kernels/common/shuffle.cl.hpp"
#include "embedded/kernels/common/sub_group.cl.hpp"
#include "embedded/kernels/solve/divisor.cl.hpp"
#include "embedded/kernels/solve/pipeline.cl.hpp"
#include "kernels/common/cooperation.hpp"
#include "kernels/common/hand_over.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/solve/halving.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

struct Pipeline {
  int block = 64;  // Unknowns of a work-group.
  int sides = 1;
  int step = 4;  // Unknowns that change hands together within a block.
  int unroll_steps = 8;
  int register_cap = 256;

  int edge() const { return block / 4; }
  int threads() const { return edge() * edge(); }
  // The diagonal block, the parts of the sums, and two buffers.
  Size pool_numbers() const { return block * (block + 1) + edge() * (block * sides + 1) + 2 * block * sides; }
  Size chains(const Problem& p) const { return ceil_div(count_of_sides(p), sides) * p.batch; }
  Size groups(const Problem& p) const { return chains(p) * ceil_div(order_of(p), block); }
};

class PipelineVariant final : public VariantOf<Pipeline> {
 public:
  PipelineVariant()
      : VariantOf(
            {.name = "trsm_pipeline",
             .scope = trsm_scope(),
             .revision = 1,
             .files = {number_source(), embedded::kernels_common_device_atomics, embedded::kernels_common_sub_group,
                       embedded::kernels_common_shuffle, embedded::kernels_common_hand_over,
                       embedded::kernels_solve_divisor, embedded::kernels_solve_pipeline},
             .parameters = {axis("block", &Pipeline::block, {32, 64}), axis("sides", &Pipeline::sides, {1, 2, 4, 8}),
                            axis("step", &Pipeline::step, {1, 2, 4, 8}),
                            axis("unroll_steps", &Pipeline::unroll_steps, {1, 2, 4, 8}),
                            axis("register_cap", &Pipeline::register_cap, {80, 128, 256})}}) {}

  // Halving takes a few launches for each leaf, and then has far faster products.
  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    const Size order = order_of(p);
    const Size most_sides = Size{4096} * setting.device.hardware.compute_units / std::max<Size>(1, order);
    const bool spills = p.type == Type::c64 && warp_of(setting.device) < 32;
    return setting.device.has_device_ordering && order > 128 && !spills &&
           count_of_sides(p) * p.batch * operations_in(p.type) <= std::max<Size>(32, most_sides);
  }

 private:
  Verdict rules(const Pipeline& t, Setting setting) const override {
    const Problem& p = setting.problem;
    // The atomic functions of OpenCL 1.2 will do. There it is no default: it serves only once a check has passed it.
    if (setting.device.cuts_loops_short && !check_hand_over(setting)) return reject("the device cuts long waits short");
    if (setting.on_cpu() && (t.block > 32 || t.step * t.unroll_steps > 2))
      return reject("a CPU compiles many barriers slowly");
    const int warp = warp_of(setting.device);
    if (t.block < warp) return reject("a warp has more work-items than the block has unknowns");
    if (t.step * t.unroll_steps > warp) return reject("the steps exceed a warp's unknowns");
    if (t.threads() > setting.device.max_group_size) return reject("the work-group is too large");
    if (warp * t.sides > t.threads()) return reject("there are more sides than warps");
    if (t.pool_numbers() * bytes_of(p.type) + 1024 > setting.device.pool_bytes)
      return reject("the block exceeds local memory");
    if (order_of(p) >= 1 << 30 || t.groups(p) >= Size{1} << 31) return reject("its tickets would exceed 32 bits");
    return accept();
  }

  Pipeline simplify(Pipeline t, Setting setting) const override {
    if (!setting.device.caps_registers) t.register_cap = Pipeline{}.register_cap;
    return t;
  }

  Verdict prune(const Pipeline& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (setting.on_cpu()) return reject("it is made for work-items that run in lockstep");
    if (order_of(p) <= t.block || count_of_sides(p) > 1024) return reject("a team for each side does better");
    return t.sides < 2 * count_of_sides(p) ? accept() : reject("most of its sides are idle");
  }

  // In the time of one tile. The blocks form a chain, beside which all tiles are read once for each chain.
  double estimate(const Pipeline& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const double blocks = static_cast<double>(order_of(p)) / t.block;
    const double chain = blocks * (2 + t.block / 16.0);
    const double tiles = static_cast<double>(t.groups(p)) * blocks / 2 * t.threads() / 256;
    return static_cast<double>(order_of(p)) / 16 /
           std::max(chain, tiles * (1 + t.sides / 8.0) / setting.device.hardware.compute_units);
  }

  std::vector<Pipeline> suggest(Setting setting) const override {
    const Problem& p = setting.problem;
    if (setting.on_cpu()) return {{32, 2, 2, 1}};
    const Size all = count_of_sides(p);
    const int sides = all <= 2 ? 1 : all <= 24 || p.type == Type::c64 ? 2 : 4;
    const int unroll_steps = std::min(8, warp_of(setting.device) / 4);
    // A narrow warp has many unknowns in each work-item.
    if (warp_of(setting.device) < 32 && is_complex(p.type)) return {{32, std::min(sides, 2), 2, 2}};
    return {{64, sides, 4, unroll_steps}, {32, std::min(sides, 2), 4, unroll_steps}};
  }

  void define_derived(Source& source, const Pipeline& t, Setting setting) const override {
    if (t.register_cap < 256) source.register_cap = t.register_cap;
    source.define("pool_numbers", t.pool_numbers());
    define_cooperation(source, setting.device);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Pipeline& t = parts.params;
    const Problem& p = parts.setting.problem;
    const Launcher solve = parts.launcher("trsm_pipeline", t.threads(), {t.pool_numbers() * bytes_of(p.type)});
    const Size bytes = hand_over_bytes(t.groups(p) * t.block * t.sides, p.type);
    return plan_of(
        [=](Queue& queue, const Operands& operands) {
          const ForwardBlock x(p, {operands.a, operands.c, order_of(p), operands.alpha});
          clear_hand_over(queue, operands.workspace, bytes);
          solve(queue, t.groups(p), static_cast<int>(order_of(p)), count_of_sides(p),
                static_cast<unsigned>(t.chains(p)), scalar_argument(p.type, operands.alpha), x.a, x.down, x.across,
                int{p.diagonal == Diagonal::unit}, int{p.transa == Trans::conjugate}, x.c, x.along, x.apart,
                operands.workspace);
        },
        bytes);
  }
};

}  // namespace

const Variant& trsm_pipeline() {
  static const PipelineVariant variant;
  return variant;
}

}  // namespace tilefit
