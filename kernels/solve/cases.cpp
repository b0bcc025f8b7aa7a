// Solves with known factors. The first is well conditioned, so each computed element lies within a few roundings of the
// known one. The second is so ill-conditioned that only substitution gives the result.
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

// A band of whole numbers beside a diagonal of powers of two, with a solution of whole numbers. Substitution is exact
// on it, in any order of its sums. The inverse of a block of order 16 has entries of more digits than the type holds.
class WholeBand {
 public:
  WholeBand(const Problem& p, Random& random) : p_(p), order_(order_of(p)), lines_(order_ * (width + 1)) {
    for (Size j = 0; j < order_; ++j) {
      lines_[j * (width + 1)] = p.diagonal == Diagonal::unit ? 1 : 1 << (random.integer(1) + 1);
      for (Size below = 1; below <= width; ++below)
        lines_[j * (width + 1) + below] = random.integer(needs_f64(p.type) ? 4095 : 31);
    }
  }

  std::vector<double> times(const std::vector<double>& x, Trans trans) const {
    std::vector<double> result(order_);
    for (Size j = 0; j < order_; ++j) {
      for (Size i = j; i < std::min(order_, j + width + 1); ++i)
        result[trans == Trans::none ? i : j] += at(i, j) * x[trans == Trans::none ? j : i];
    }
    return result;
  }

  Fill fill() const {
    return fill_in(p_.type, [*this]<class T>(T* column, Size j, Size /*matrix*/) {
      for (auto [i, end] = rows_of(p_.uplo, order_, j); i < end; ++i) {
        if (i != j || p_.diagonal == Diagonal::stored) column[i] = element_from<T>(at(std::max(i, j), std::min(i, j)));
      }
    });
  }

 private:
  // No sum exceeds 3 (33 x 31)^2 in f32, which is less than 2^22.
  static constexpr Size width = 32;

  double at(Size i, Size j) const { return i - j <= width ? lines_[j * (width + 1) + i - j] : 0; }

  Problem p_;
  Size order_;
  std::vector<double> lines_;
};

// The right-hand sides that have these solutions.
template <class Factor>
Sides given_for(Sides sides, const Problem& p, const Factor& factor) {
  for (std::vector<double>& pattern : sides) {
    if (p.op != ops::trsm || !runs_forward(p)) pattern = factor.times(pattern, Trans::transpose);
    if (p.op != ops::trsm || runs_forward(p)) pattern = factor.times(pattern, Trans::none);
  }
  return sides;
}

// In a complex type, every other side is imaginary.
Case ill_conditioned_case(const Problem& p, Random& random) {
  const WholeBand band(p, random);
  Sides solutions(7, std::vector<double>(order_of(p)));
  for (std::vector<double>& pattern : solutions) std::ranges::generate(pattern, [&] { return random.integer(3); });
  const auto fill_of = [&](Sides patterns) {
    return fill_in(p.type, [p, patterns = std::move(patterns)]<class T>(T* column, Size j, Size matrix) {
      const bool is_left = p.side == Side::left;
      for (Size i = 0; i < (is_left ? order_of(p) : count_of_sides(p)); ++i) {
        const auto [unknown, side] = is_left ? std::pair(i, j) : std::pair(j, i);
        const double value = patterns[(side + matrix) % patterns.size()][unknown];
        column[i] = element_from<T>(is_complex(p.type) && side % 2 == 1 ? Scalar(0, value) : value);
      }
    });
  };
  Case known;
  known.operands[slot::a] = {band.fill()};
  known.operands[slot::c] = {.before = fill_of(given_for(solutions, p, band)), .after = fill_of(solutions)};
  return known;
}

}  // namespace

std::vector<Case> solve_cases(const Problem& p, Check check) {
  if (p.is_variable) return variable_cases(p, check);
  Random random(5);
  KnownFactor factor(order_of(p), random);
  const Signs side_signs(random);
  if (p.diagonal == Diagonal::unit) {
    std::ranges::fill(factor.diagonal, 1);
    factor.weight_power = 0;
  }

  Sides solutions(31, std::vector<double>(order_of(p)));
  for (std::vector<double>& pattern : solutions) std::ranges::generate(pattern, [&] { return random.real(); });
  const Sides given = given_for(solutions, p, factor);

  Case known;
  if (p.op == ops::trsm && check == Check::small) known.alpha = is_complex(p.type) ? Scalar(1, -1) : -2;
  known.operands[slot::a] =
      p.op == ops::posv ? factor.factorisation(p) : OperandCase{factor.fill(p.type, p.uplo, p.diagonal)};
  known.operands[slot::c] = {.before = fill_sides(p, given, factor.signs, side_signs, 1.0 / known.alpha,
                                                  factor.weight_power * (p.op == ops::trsm ? 1 : 2)),
                             .after = fill_sides(p, solutions, factor.signs, side_signs, 1, 0),
                             .unit = std::max(rounding_unit(p.type, order_of(p)), known.operands[slot::a].unit)};
  known.operands[slot::info] = info_case(p);
  // A factorisation's square roots need not be exact. A large problem has no room for a second case, and leaves it to
  // the ragged one.
  const bool has_room = check == Check::small || (check == Check::full_size && operand_bytes(p) <= 64 << 20);
  if (p.op == ops::posv || !has_room) return {known};
  return {known, ill_conditioned_case(p, random)};
}

}  // namespace tilefit
