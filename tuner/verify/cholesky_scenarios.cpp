#include <cmath>

#include "tuner/verify/scenario.hpp"

namespace tilefit {
namespace {

// A triangle whose element (i, j), with i > j, is line j at place i mod `period`, times the signs of i and j.
struct Triangle {
  Size period;
  std::vector<double> lines;
  std::vector<double> diagonal;

  template <class T>
  Buffer upload(const Problem& p, const Signs& signs, Device& device, Queue& queue) const {
    return generate<T>(layouts_for(p).c, device, queue, [&](T* column, Size j, Size matrix) {
      const auto [first, end] = rows_of(p.uplo, p.n, j);
      const Size j_place = j % period;
      const float j_sign = signs(j, matrix);
      for (Size i = first, place = first % period; i < end; ++i, place = place + 1 == period ? 0 : place + 1) {
        column[i] = with_sign(static_cast<T>(lines[i > j ? j * period + place : i * period + j_place]),
                              signs(i, matrix) * j_sign);
      }
      column[j] = static_cast<T>(diagonal[j]);
    });
  }
};

// L L^T has the same form as L. `gram` holds the products of L's rows over the columns so far.
Triangle product_of(const Triangle& factor) {
  const Size period = factor.period;
  Triangle product = factor;
  std::vector<double> gram(period * period);
  for (Size j = 0; j < std::ssize(factor.diagonal); ++j) {
    const double* line = &factor.lines[j * period];
    const double* with_j = &gram[j % period * period];
    product.diagonal[j] = with_j[j % period] + factor.diagonal[j] * factor.diagonal[j];
    for (Size i = 0; i < period; ++i) product.lines[j * period + i] = with_j[i] + line[i] * factor.diagonal[j];
    for (Size r = 0; r < period; ++r) {
      for (Size i = 0; i < period; ++i) gram[r * period + i] += line[r] * line[i];
    }
  }
  return product;
}

}  // namespace

// The factor is dense and well conditioned, so each computed element lies within a few roundings of the known one.
std::vector<Scenario> cholesky_scenarios(const Problem& p, bool /*only_first*/, Device& device, Queue& queue) {
  Random random(5);
  const Signs signs(random);
  const double scale = std::min(0.125, 4 / static_cast<double>(p.n));
  const Size period = std::min<Size>(61, p.n);
  Triangle factor{period, std::vector<double>(period * p.n), std::vector<double>(p.n)};
  for (double& value : factor.lines) value = scale * random.real();
  for (double& value : factor.diagonal) value = 1.5 + random.real() / 2;

  return with_element(p.type, [&]<class T>(T) {
    return std::vector{Scenario{.initial = product_of(factor).upload<T>(p, signs, device, queue),
                                .expected = factor.upload<T>(p, signs, device, queue),
                                .least_scale = scale,
                                .unit = epsilon_of(p.type) * std::sqrt(static_cast<double>(p.n + 16)),
                                .has_info = true}};
  });
}

}  // namespace tilefit
