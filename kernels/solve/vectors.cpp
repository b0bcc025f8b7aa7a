#include "embedded/kernels/solve/vectors.cl.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/solve/halving.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

constexpr int largest_block = 2048;

struct Vectors {
  int lanes = 4;    // Elements in a vector.
  int columns = 4;  // Of A, that are read side by side.
  int block = largest_block;
};

class VectorsVariant final : public VariantOf<Vectors> {
 public:
  VectorsVariant()
      : VariantOf({.name = "trsm_vectors",
                   .scope = {ops::trsm, real_types, {"transa", "uplo", "side", "diag"}},
                   .revision = 1,
                   .files = {embedded::kernels_solve_vectors},
                   .parameters = {
                       axis("lanes", &Vectors::lanes, {2, 4, 8, 16}),
                       axis("columns", &Vectors::columns, {2, 4, 8, 16}),
                       launch_axis("block", &Vectors::block, {64, 128, 256, 512, 1024, largest_block}),
                   }}) {}

  bool suits(Setting setting) const override { return count_of_sides(setting.problem) <= 3; }
  std::vector<Child> children(const Problem& p) const override { return {typical_update(p)}; }

 private:
  Verdict rules(const Vectors& v, Setting setting) const override {
    if (const Verdict verdict = check_serial_groups(setting); !verdict) return verdict;
    return v.columns <= v.lanes ? accept() : reject("a turn has only as many columns as lanes");
  }

  Verdict prune(const Vectors& v, Setting setting) const override {
    if (count_of_sides(setting.problem) > 8) return reject("it reads A once for each side");
    if (v.block > std::max<Size>(64, 2 * order_of(setting.problem) - 1))
      return reject("a smaller block already covers the matrix");
    return accept();
  }

  // Narrow blocks mean more launches.
  double estimate(const Vectors& v, Setting setting) const override {
    return v.block >= order_of(setting.problem) ? 1 : 1 / (1 + 64.0 / v.block);
  }

  std::vector<Vectors> suggest(Setting setting) const override {
    Vectors first{native_lanes(setting), std::min(8, native_lanes(setting))};
    while (first.block > 64 && first.block >= 2 * order_of(setting.problem)) first.block /= 2;
    Vectors narrower = first;
    narrower.block = std::max(64, first.block / 2);
    return {first, narrower};
  }

  void define_derived(Source& source, const Vectors& /*vectors*/, Setting /*setting*/) const override {
    source.define("largest_block", largest_block);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Problem& p = parts.setting.problem;
    return plan_by_halves(p, parts.params.block, parts.choice, parts.context,
                          [p, solve = parts.launcher("trsm_vectors", 1)](Queue& queue, const SolveBlock& x) {
                            const bool is_left = p.side == Side::left;
                            solve(queue, count_of_sides(p) * p.batch, count_of_sides(p), static_cast<int>(x.size),
                                  scalar_argument(p.type, x.alpha), x.a, int{runs_forward(p)},
                                  int{equations_are_rows(p)}, int{p.diagonal == Diagonal::unit}, x.c,
                                  is_left ? Size{1} : x.c.ld, is_left ? x.c.ld : Size{1});
                          });
  }
};

}  // namespace

const Variant& trsm_vectors() {
  static const VectorsVariant variant;
  return variant;
}

}  // namespace tilefit
