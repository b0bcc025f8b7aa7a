#include "tuner/verify/triangle.hpp"

#include <numeric>

namespace tilefit {

Triangle::Triangle(Size order, Random& random)
    : signs(random),
      scale(std::min(0.125, 4 / static_cast<double>(order))),
      period(std::min<Size>(61, order)),
      lines(period * order),
      diagonal(order) {
  for (double& value : lines) value = scale * random.real();
  for (double& value : diagonal) value = 1.5 + random.real() / 2;
}

// `gram` holds the products of L's rows over the columns so far.
Triangle Triangle::product() const {
  Triangle result = *this;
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
std::vector<double> Triangle::times(const std::vector<double>& x, Trans trans) const {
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

Buffer Triangle::upload(Type type, const Layout& layout, Uplo uplo, Device& device, Queue& queue) const {
  return with_element(type, [&]<class T>(T) {
    return generate<T>(layout, device, queue, [&](T* column, Size j, Size matrix) {
      const auto [first, end] = rows_of(uplo, layout.rows, j);
      const Size j_place = j % period;
      const float j_sign = signs(j, matrix);
      for (Size i = first, place = first % period; i < end; ++i, place = place + 1 == period ? 0 : place + 1) {
        column[i] =
            with_phase<T>(lines[i > j ? j * period + place : i * period + j_place], signs(i, matrix) * j_sign, i - j);
      }
      column[j] = element_from<T>(diagonal[j]);
    });
  });
}

}  // namespace tilefit
