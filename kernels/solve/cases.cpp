// Solves with a known factor. It is well conditioned, so each computed element lies within a few roundings of the known
// one.
#include "kernels/cholesky/known_factor.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

using Sides = std::vector<std::vector<double>>;

// Side s of matrix b is pattern (s + b) mod their number, times `factor`, its own sign and those of A's rows. A is
// D M D^H for a real M, so M's sides serve when they are multiplied by D, or else by its conjugate.
Fill fill_sides(const Problem& p, const Sides& patterns, const Signs& row_signs, const Signs& side_signs, Scalar factor,
                int weight_power) {
  const Size turn = (p.side == Side::right) != (p.transa == Trans::transpose) ? -1 : 1;
  const Size rows = p.side == Side::left ? order_of(p) : count_of_sides(p);
  return fill_in(p.type, [=, is_left = p.side == Side::left]<class T>(T* column, Size j, Size matrix) {
    const float weight = weight_of(matrix, weight_power);
    for (Size i = 0; i < rows; ++i) {
      const auto [unknown, side] = is_left ? std::pair(i, j) : std::pair(j, i);
      column[i] = with_phase<T>(patterns[(side + matrix) % patterns.size()][unknown],
                                weight * row_signs(unknown, matrix) * side_signs(side, matrix), side + turn * unknown);
      if (factor != 1.0) column[i] = element_from<T>(factor * Scalar(static_cast<Wide<T>>(column[i])));
    }
  });
}

}  // namespace

std::vector<Case> solve_cases(const Problem& p, Check check) {
  Random random(5);
  KnownFactor factor(order_of(p), random);
  const Signs side_signs(random);
  if (p.diagonal == Diagonal::unit) {
    std::ranges::fill(factor.diagonal, 1);
    factor.weight_power = 0;
  }

  Sides solutions(31, std::vector<double>(order_of(p)));
  for (std::vector<double>& pattern : solutions) std::ranges::generate(pattern, [&] { return random.real(); });
  Sides given = solutions;
  for (std::vector<double>& pattern : given) {
    if (p.op != ops::trsm || !runs_forward(p)) pattern = factor.times(pattern, Trans::transpose);
    if (p.op != ops::trsm || runs_forward(p)) pattern = factor.times(pattern, Trans::none);
  }

  Case known;
  if (p.op == ops::trsm && check == Check::small) known.alpha = is_complex(p.type) ? Scalar(1, -1) : -2;
  known.operands[slot::a] =
      p.op == ops::posv ? factor.factorisation(p) : OperandCase{factor.fill(p.type, p.uplo, p.diagonal)};
  known.operands[slot::c] = {.before = fill_sides(p, given, factor.signs, side_signs, 1.0 / known.alpha,
                                                  factor.weight_power * (p.op == ops::trsm ? 1 : 2)),
                             .after = fill_sides(p, solutions, factor.signs, side_signs, 1, 0),
                             .unit = std::max(rounding_unit(p.type, order_of(p)), known.operands[slot::a].unit)};
  known.operands[slot::info] = info_case(p);
  return {known};
}

}  // namespace tilefit
