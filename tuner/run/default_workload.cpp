#include "tuner/run/default_workload.hpp"

#include <algorithm>

#include "kernels/core/element.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/operation.hpp"

namespace tilefit {
namespace {

// The largest square takes at most this long at the device's peak. Larger ones would have the same winner.
constexpr double longest_seconds = 0.03;

Size largest_square(const DeviceInfo& device, const Ceilings& ceilings, Type type) {
  const double guess = device.hardware.compute_units * (device.kind == DeviceKind::cpu ? 2e11 : 4e11) / bytes_of(type);
  const double rate = flops_per_second(ceilings, type).value_or(guess);
  const auto fits = [&](Size n) {
    const Size bytes = n * n * bytes_of(type);  // The largest operand below is four such squares.
    return 2 * static_cast<double>(operations_in(type) * n * n * n) <= rate * longest_seconds &&
           4 * bytes <= device.max_allocation && 32 * bytes <= device.memory_bytes;
  };
  Size n = 4096;
  while (n > 256 && !fits(n)) n /= 2;
  return n;
}

// Tightly packed, and each once.
std::vector<Problem> tidied(const std::vector<Problem>& problems) {
  std::vector<Problem> distinct;
  for (Problem problem : problems) {
    problem.align = packed_align(problem);
    if (std::ranges::count(distinct, problem) == 0) distinct.push_back(problem);
  }
  return distinct;
}

bool runs_on(const DeviceInfo& device, Op op, Type type) {
  return op->types.has(type) && (!needs_f64(type) || device.has_f64);
}

}  // namespace

std::vector<Type> default_types(const DeviceInfo& device) {
  if (device.kind == DeviceKind::cpu) return {Type::f32, Type::f64};
  return {Type::f32, Type::f64, Type::f16};
}

std::vector<Problem> default_workload(const DeviceInfo& device, const Ceilings& ceilings, Type type) {
  std::vector<Problem> problems;
  for (const Op op : operations()) {
    if (op->workload != nullptr && runs_on(device, op, type))
      std::ranges::copy(op->workload(device, type, largest_square(device, ceilings, type)),
                        std::back_inserter(problems));
  }
  return tidied(problems);
}

std::vector<Problem> workload_on_request(const DeviceInfo& device, const Ceilings& ceilings, Type type, Op op) {
  if (op->workload != nullptr || !runs_on(device, op, type)) return {};
  const Size s = largest_square(device, ceilings, type);
  std::vector<Problem> problems;
  for (const auto& [order, width, batch] : {std::array<Size, 3>{s, s / 4, 1}, {s, 1, 1}, {32, 4, s}}) {
    Problem& problem = problems.emplace_back(usual_problem(op, type));
    problem.m = op->has_m ? order : 0;
    problem.n = op->has_m ? width : order;
    problem.k = op->has_k ? width : 0;
    problem.batch = batch;
  }
  return tidied(problems);
}

}  // namespace tilefit
