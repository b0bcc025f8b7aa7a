#include "embedded/kernels/solve/strips.cl.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/solve/halving.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

struct Strips {
  int lanes = 4;    // Elements in a vector.
  int vectors = 2;  // A strip is this many vectors wide.
  int rows = 4;     // Unknowns whose sums are in registers.
  int block = 128;
  int shares = 1;  // Of the sides, for each compute unit. Each packs the diagonal block anew.

  int width() const { return lanes * vectors; }
};

class StripsVariant final : public VariantOf<Strips> {
 public:
  StripsVariant()
      : VariantOf({.name = "trsm_strips",
                   .scope = {ops::trsm, real_types, {"transa", "uplo", "side", "diag"}},
                   .revision = 1,
                   .files = {embedded::kernels_solve_strips},
                   .parameters = {
                       axis("lanes", &Strips::lanes, {2, 4, 8, 16}),
                       axis("vectors", &Strips::vectors, {1, 2, 3, 4}),
                       axis("rows", &Strips::rows, {4, 8}),
                       axis("block", &Strips::block, {32, 64, 128, 256}),
                       launch_axis("shares", &Strips::shares, {1, 2, 4}),
                   }}) {}

  bool suits(Setting /*setting*/) const override { return true; }
  std::vector<Child> children(const Problem& p) const override { return {typical_update(p)}; }

 private:
  Verdict rules(const Strips& s, Setting setting) const override {
    if (const Verdict verdict = check_serial_groups(setting); !verdict) return verdict;
    if (Size{s.block} * (s.block + s.rows) / 2 * bytes_of(setting.problem.type) > setting.device.local_bytes)
      return reject("the diagonal block exceeds local memory");
    return accept();
  }

  Verdict prune(const Strips& s, Setting setting) const override {
    const Problem& p = setting.problem;
    if (s.block > std::max<Size>(32, 2 * order_of(p) - 1)) return reject("a smaller block already covers the matrix");
    if (s.width() >= 2 * count_of_sides(p)) return reject("most of a strip lies outside the sides");
    return s.rows * s.vectors <= 24 ? accept() : reject("the sums exceed the registers");
  }

  // Narrow blocks mean more launches, and a strip may lie partly outside the sides.
  double estimate(const Strips& s, Setting setting) const override {
    const Size sides = std::max<Size>(1, count_of_sides(setting.problem));
    const double filled = static_cast<double>(sides) / static_cast<double>(round_up(sides, s.width()));
    return (1 + filled) / 2 / (s.block >= order_of(setting.problem) ? 1 : 1 + 32.0 / s.block);
  }

  std::vector<Strips> suggest(Setting setting) const override {
    const int lanes = native_lanes(setting);
    const Size for_each_unit =
        count_of_sides(setting.problem) * setting.problem.batch / setting.device.hardware.compute_units;
    const bool is_wide = std::min(count_of_sides(setting.problem), for_each_unit) >= Size{2} * lanes;
    const bool has_32_registers = setting.device.vector_bytes >= 64;
    Strips first{lanes, is_wide ? 2 : 1, is_wide && !has_32_registers ? 4 : 8,
                 order_of(setting.problem) <= 32 ? 32
                 : is_wide                       ? 256
                                                 : 128};
    while (first.block > 32 && !rules(first, setting)) first.block /= 2;
    Strips narrower = first;
    narrower.block = std::max(32, first.block / 2);
    return {first, narrower};
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Strips& s = parts.params;
    const Problem& p = parts.setting.problem;
    const Size sides = count_of_sides(p);
    const Size shares = ceil_div(Size{s.shares} * parts.setting.device.hardware.compute_units, p.batch);
    const Size share = round_up(ceil_div(sides, shares), s.width());
    return plan_by_halves(p, s.block, parts.choice, parts.context,
                          [=, solve = parts.launcher("trsm_strips", 1)](Queue& queue, const SolveBlock& block) {
                            const ForwardBlock x(p, block);
                            solve(queue, ceil_div(sides, share) * p.batch, sides, share, static_cast<int>(block.size),
                                  scalar_argument(p.type, block.alpha), x.a, x.down, x.across,
                                  int{p.diagonal == Diagonal::unit}, x.c, x.along, x.apart);
                          });
  }
};

}  // namespace

const Variant& trsm_strips() {
  static const StripsVariant variant;
  return variant;
}

}  // namespace tilefit
