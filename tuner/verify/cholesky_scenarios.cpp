// Scenarios around a known factor. It is well conditioned, so each computed element lies within a few roundings of the
// known one.
#include <cmath>

#include "kernels/solve/solve.hpp"
#include "tuner/verify/triangle.hpp"

namespace tilefit {
namespace {

double unit_for(Type type, Size order) { return epsilon_of(type) * std::sqrt(static_cast<double>(order + 16)); }

// Side s of matrix b is pattern (s + b) mod their number, times its own sign and those of the factor's rows.
Buffer upload_sides(const Problem& p, const std::vector<std::vector<double>>& patterns, const Signs& row_signs,
                    const Signs& side_signs, Device& device, Queue& queue) {
  const Layout layout = layouts_for(p).c;
  return with_element(p.type, [&]<class T>(T) {
    return generate<T>(layout, device, queue, [&](T* column, Size j, Size matrix) {
      for (Size i = 0; i < layout.rows; ++i) {
        const auto [unknown, side] = p.side == Side::left ? std::pair(i, j) : std::pair(j, i);
        column[i] = with_phase<T>(patterns[(side + matrix) % patterns.size()][unknown],
                                  row_signs(unknown, matrix) * side_signs(side, matrix),
                                  side + (takes_conjugate_phases(p) ? -unknown : unknown));
      }
    });
  });
}

}  // namespace

Scenario cholesky_scenario(const Problem& p, Device& device, Queue& queue) {
  Random random(5);
  const Triangle factor(p.n, random);
  const Layout layout = layouts_for(p).c;
  return {.initial = factor.product().upload(p.type, layout, p.uplo, device, queue),
          .expected = factor.upload(p.type, layout, p.uplo, device, queue),
          .least_scale = factor.scale,
          // Each element is a sum of products of two off the diagonal, which tf32 rounds.
          .unit = unit_for(p.type, p.n) +
                  (p.math == Math::tf32 ? 0x1p-11 * factor.scale * std::sqrt(static_cast<double>(p.n)) : 0),
          .has_info = true};
}

Scenario solve_scenario(const Problem& p, Device& device, Queue& queue) {
  Random random(5);
  Triangle factor(order_of(p), random);
  const Signs side_signs(random);
  const Layout layout = layouts_for(p).a;
  Scenario scenario{.unit = unit_for(p.type, order_of(p)), .has_info = p.op == Op::posv};
  if (p.op == Op::posv) {
    scenario.initial_a = factor.product().upload(p.type, layout, p.uplo, device, queue);
    scenario.a = device.allocate(layout.stride * layout.batch * bytes_of(p.type));
  } else {
    scenario.a = factor.upload(p.type, layout, p.uplo, device, queue);
  }
  if (p.diagonal == Diagonal::unit) std::ranges::fill(factor.diagonal, 1);

  std::vector<std::vector<double>> patterns(31, std::vector<double>(order_of(p)));
  for (std::vector<double>& pattern : patterns) std::ranges::generate(pattern, [&] { return random.real(); });
  scenario.expected = upload_sides(p, patterns, factor.signs, side_signs, device, queue);
  for (std::vector<double>& pattern : patterns) {
    if (p.op != Op::trsm || !runs_forward(p)) pattern = factor.times(pattern, Trans::transpose);
    if (p.op != Op::trsm || runs_forward(p)) pattern = factor.times(pattern, Trans::none);
  }
  scenario.initial = upload_sides(p, patterns, factor.signs, side_signs, device, queue);
  return scenario;
}

Scenario logdet_scenario(const Problem& p, Device& device, Queue& queue) {
  Random random(5);
  const Triangle factor(p.n, random);
  double sum = 0;
  for (const double value : factor.diagonal) sum += 2 * std::log(value);
  const Layouts layouts = layouts_for(p);
  return {.a = factor.upload(p.type, layouts.a, Uplo::lower, device, queue),
          .expected = with_element(p.type,
                                   [&]<class T>(T) {
                                     return generate<T>(layouts.c, device, queue,
                                                        [&](T* result, Size, Size) { *result = element_from<T>(sum); });
                                   }),
          .unit = unit_for(p.type, p.n)};
}

}  // namespace tilefit
