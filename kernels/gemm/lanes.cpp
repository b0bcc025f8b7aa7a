#include "embedded/kernels/common/across_lanes.cl.hpp"
#include "embedded/kernels/gemm/lanes.cl.hpp"
#include "kernels/common/across_lanes.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/epilogue.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit {
namespace {

// Of one launch. Further ones add the rest of k.
constexpr Size most_depth = 128;

struct Lanes {
  int lanes = 4;   // Products at a time.
  int tile = 3;    // The order of the sums in registers.
  int shares = 4;  // Of the batch, for each compute unit.

  // Vectors that hold both operands of one launch.
  Size room(const Problem& p) const { return (round_up(p.m, tile) + round_up(p.n, tile)) * std::min(p.k, most_depth); }
};

// For the busiest core, and in vectors.
constexpr auto terms = std::to_array<CostTerm>({
    {"calls", CostKind::serial},
    {"turns", CostKind::serial},
    {"products", CostKind::serial},
    {"tiles", CostKind::serial},
    {"gathers", CostKind::serial},
    {"uncached_gathers", CostKind::serial},
    {"scatters", CostKind::serial},
});

double real(Size count) { return static_cast<double>(count); }

class LanesVariant final : public VariantOf<Lanes> {
 public:
  LanesVariant()
      : VariantOf({.name = "gemm_lanes",
                   .scope = {ops::gemm, real_types, {"transa", "transb", "bias", "activation", "scales"}},
                   .revision = 1,
                   .files = with_epilogue_files({embedded::kernels_common_across_lanes, embedded::kernels_gemm_lanes}),
                   .parameters =
                       {
                           axis("lanes", &Lanes::lanes, {2, 4, 8, 16}),
                           axis("tile", &Lanes::tile, {2, 3, 4}),
                           launch_axis("shares", &Lanes::shares, {1, 4, 16}),
                       },
                   .cost_terms = terms}) {}

  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    return std::max({p.m, p.n, p.k}) < 8 && p.batch >= native_lanes(setting);
  }

 private:
  Verdict rules(const Lanes& /*lanes*/, Setting setting) const override {
    const Problem& p = setting.problem;
    if (const Verdict verdict = check_serial_groups(setting); !verdict) return verdict;
    if (p.k == 0) return reject("there is nothing to multiply");
    if (std::max(p.m, p.n) >= 1 << 22) return reject("its indices would exceed 32 bits");
    return accept();
  }

  Verdict prune(const Lanes& l, Setting setting) const override {
    const Problem& p = setting.problem;
    if (std::min(p.m, p.n) > 24 || l.room(p) > 4096) return reject("larger matrices fill the vectors by themselves");
    return l.lanes < 2 * p.batch ? accept() : reject("most lanes would have no matrix");
  }

  // Lanes may lie beyond the batch, and tiles beyond the matrix.
  double estimate(const Lanes& l, Setting setting) const override {
    const Problem& p = setting.problem;
    const auto filled = [](Size size, Size unit) { return real(size) / real(round_up(size, unit)); };
    return filled(p.batch, l.lanes) * (3 + filled(p.m, l.tile) * filled(p.n, l.tile)) / (4 + 1.0 / l.tile);
  }

  Costs count(const Lanes& l, Setting setting) const override {
    const Problem& p = setting.problem;
    if (real(p.m) * real(p.n) * real(p.k) > 1 << 23) return {};
    const double turns = real(ceil_div(ceil_div(p.batch, l.lanes), setting.device.hardware.compute_units));
    const double tiles = real(ceil_div(p.m, l.tile) * ceil_div(p.n, l.tile)) * turns;
    const double gathers = real((p.m + p.n) * p.k) * turns;
    const double kept_bytes = real(l.room(p) * l.lanes * bytes_of(p.type));
    const double launches = real(ceil_div(p.k, most_depth));
    return {launches,
            turns,
            tiles * real(p.k),
            tiles,
            gathers,
            gathers * kept_bytes / (kept_bytes + (32 << 10)),
            real(p.m * p.n) * turns * launches};
  }

  std::vector<Lanes> suggest(Setting setting) const override {
    return {{native_lanes(setting), setting.device.vector_bytes >= 64 ? 4 : 3}};
  }

  void define_derived(Source& source, const Lanes& /*lanes*/, Setting setting) const override {
    define_epilogue(source, setting.problem);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Lanes& l = parts.params;
    const Problem& p = parts.setting.problem;
    const BatchShares shares(parts.setting, l.lanes, l.shares, l.room(p), parts.context.workspace_limit);
    return plan_of(
        [=, multiply = parts.launcher("gemm_lanes", 1)](Queue& queue, const Operands& x) {
          for (Size first = 0; first < p.k; first += most_depth) {
            const Operands part = block_of(p, x, {.k = first});
            multiply(queue, shares.groups, static_cast<int>(p.m), static_cast<int>(p.n),
                     static_cast<int>(std::min(most_depth, p.k - first)), p.batch, shares.matrices,
                     scalar_argument(p.type, x.alpha), part.a, int{a_is_along_k(p)}, part.b, int{b_is_along_k(p)},
                     scalar_argument(p.type, first == 0 ? x.beta : 1), x.c, x.workspace, shares.room,
                     int{first + most_depth >= p.k}, epilogue_arguments(p, x));
          }
        },
        shares.workspace_bytes);
  }
};

}  // namespace

const Variant& gemm_lanes() {
  static const LanesVariant variant;
  return variant;
}

}  // namespace tilefit
