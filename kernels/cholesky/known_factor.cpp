#include "kernels/cholesky/known_factor.hpp"

#include <numeric>

namespace tilefit {

KnownFactor::KnownFactor(Size order, Random& random)
    : signs(random),
      scale(std::min(0.125, 4 / static_cast<double>(order))),
      period(std::min<Size>(61, order)),
      lines(period * order),
      diagonal(order) {
  for (double& value : lines) value = scale * random.real();
  for (double& value : diagonal) value = 1.5 + random.real() / 2;
}

// `gram` holds the products of L's rows over the columns so far.
KnownFactor KnownFactor::product() const {
  KnownFactor result = *this;
  result.weight_power *= 2;
  std::vector<double> gram(period * period);
  for (Size j = 0; j < std::ssize(diagonal); ++j) {
    const double* line = &lines[j * period];
    const double* with_j = &gram[j % period * period];
    result.diagonal[j] = with_j[j % period] + diagonal[j] * diagonal[j];
    for (Size i = 0; i < period; ++i) result.lines[j * period + i] = with_j[i] + line[i] * diagonal[j];
    for (Size r = 0; r < period; ++r) {
      for (Size i = 0; i < period; ++i) gram[r * period + i] += line[r] * line[i];
    }
  }
  return result;
}

// `sums` holds, for each place in the period, what the elements so far add up to.
std::vector<double> KnownFactor::times(const std::vector<double>& x, Trans trans) const {
  const Size order = std::ssize(diagonal);
  std::vector<double> result(order);
  std::vector<double> sums(period);
  for (Size step = 0; step < order; ++step) {
    const Size j = trans == Trans::none ? step : order - 1 - step;
    const double* line = &lines[j * period];
    if (trans == Trans::none) {
      result[j] = diagonal[j] * x[j] + sums[j % period];
      for (Size place = 0; place < period; ++place) sums[place] += line[place] * x[j];
    } else {
      result[j] = std::inner_product(sums.begin(), sums.end(), line, diagonal[j] * x[j]);
      sums[j % period] += x[j];
    }
  }
  return result;
}

Fill KnownFactor::fill(Type type, Uplo uplo, Diagonal stored) const {
  return fill_in(type, [*this, uplo, stored]<class T>(T* column, Size j, Size matrix) {
    const auto [first, end] = rows_of(uplo, std::ssize(diagonal), j);
    const Size j_place = j % period;
    const float weight = weight_of(matrix, weight_power);
    const float j_sign = weight * signs(j, matrix);
    for (Size i = first, place = first % period; i < end; ++i, place = place + 1 == period ? 0 : place + 1) {
      if (i != j)
        column[i] =
            with_phase<T>(lines[i > j ? j * period + place : i * period + j_place], signs(i, matrix) * j_sign, i - j);
    }
    if (stored == Diagonal::stored) column[j] = element_from<T>(weight * diagonal[j]);
  });
}

OperandCase KnownFactor::factorisation(const Problem& p) const {
  // Each element is a sum of products of two off the diagonal, which tf32 rounds.
  const double from_tf32 = p.math == Math::tf32 ? 0x1p-11 * scale * std::sqrt(static_cast<double>(p.n)) : 0;
  return {.before = product().fill(p.type, p.uplo),
          .after = fill(p.type, p.uplo),
          .least_scale = scale,
          .unit = rounding_unit(p.type, p.n) + from_tf32};
}

}  // namespace tilefit
