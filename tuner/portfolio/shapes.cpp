#include "tuner/portfolio/shapes.hpp"

#include <bit>
#include <unordered_set>

#include "tuner/measure/operand_pool.hpp"

namespace tilefit {
namespace {

// Less work takes the time of its launch, whatever the kernel.
constexpr double least_flops = 1e5;

double least_seconds_of(const Problem& problem, const DeviceInfo& device, const Ceilings& ceilings) {
  if (const std::optional<Roofline> roofline = roofline_of(problem, ceilings)) return roofline->seconds;
  const double units = device.hardware.compute_units;
  return std::max(problem.op->flops(problem) * bytes_of(problem.type) / (units * 4e11),
                  problem.op->traffic(problem) / (units * 1e10));
}

// Benchmarks are made of such shapes, and should show what a model knows of those that it has not seen.
bool is_round(const Problem& problem) {
  return std::ranges::all_of(std::array{problem.m, problem.n, problem.k, problem.batch}, [](Size size) {
    if (size == 0 || std::has_single_bit(static_cast<std::uint64_t>(size))) return true;
    while (size % 10 == 0) size /= 10;
    return size == 1 || size == 5;
  });
}

}  // namespace

Shape draw_shape(Op op, Type type, Math math, const DeviceInfo& device, const Ceilings& ceilings, Random& random) {
  const bool on_cpu = device.kind == DeviceKind::cpu;
  // Larger problems only have more waves of the same work. The limit gives way on a device that is too slow for it.
  for (double longest = on_cpu ? 4e-3 : 1.5e-3;; longest *= 1.01) {
    const Problem problem = op->families->draw(type, math, random);
    if (op->flops(problem) < least_flops || !OperandPool::holds(problem, device)) continue;
    const double seconds = least_seconds_of(problem, device, ceilings);
    const auto calls = static_cast<int>(std::clamp((on_cpu ? 400e-6 : 40e-6) / (seconds + 4e-6), 1.0, 6.0));
    if (seconds <= longest) return {problem, seconds, OperandPool::holds(problem, device, calls) ? calls : 1};
  }
}

std::vector<Shape> draw_shapes(const Problem& family, const DeviceInfo& device, const Ceilings& ceilings, size_t count,
                               Random& random) {
  std::vector<Shape> shapes;
  std::unordered_set<Problem, ProblemHash> drawn{family};
  while (shapes.size() < count) {
    const Shape shape = draw_shape(family.op, family.type, family.math, device, ceilings, random);
    if (family_of({shape.problem, device}) == family && !is_round(shape.problem) && drawn.insert(shape.problem).second)
      shapes.push_back(shape);
  }
  return shapes;
}

}  // namespace tilefit
