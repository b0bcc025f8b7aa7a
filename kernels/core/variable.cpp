#include "kernels/core/variable.hpp"

#include <cmath>
#include <numeric>

#include "kernels/core/operation.hpp"

namespace tilefit {
namespace {

// Each of so many sets of sizes needs known answers of its own.
constexpr Size longest_period = 193;

Sizes bounds_of(const Problem& p) { return {p.m, p.n, p.k}; }

std::vector<Sizes> spread_by_rank(const Problem& p) {
  double whole = 0;
  for (Size rank = 1; rank <= p.batch; ++rank) whole += 1 / static_cast<double>(rank);
  const auto total = static_cast<double>(size_of(p.grouped, p));
  std::vector<Sizes> all(p.batch, bounds_of(p));
  double share = 0;
  for (Size i = 0, start = 0; i < p.batch; ++i) {
    share += 1 / static_cast<double>(i + 1);
    const Size end = std::llround(total * share / whole);
    all[i][index_of(p.grouped)] = end - std::exchange(start, end);
  }
  return all;
}

// Each size steps through its period at a pace of its own, so that neighbours differ, and the three are unrelated.
std::vector<Sizes> spread_evenly(const Problem& p) {
  const Size period = p.op->has_m ? longest_period : std::clamp<Size>(p.n, 1, longest_period);
  std::vector<Sizes> all(std::min(period, p.batch), bounds_of(p));
  for (const Dimension size : all_sizes) {
    if (!varies(p, size)) continue;
    Size pace = std::llround(static_cast<double>(period) * std::array{0.414, 0.618, 0.732}[index_of(size)]);
    while (std::gcd(pace, period) != 1) ++pace;
    for (Size i = 0; i < std::ssize(all); ++i) all[i][index_of(size)] -= i * pace % period * size_of(size, p) / period;
  }
  return all;
}

}  // namespace

bool varies(const Problem& p, Dimension size) {
  if (!p.is_variable) return false;
  return p.grouped != Dimension::none ? size == p.grouped : p.op->has_m || size == Dimension::n;
}

BySlot<OperandShape> with_own_sizes(const Problem& problem, BySlot<OperandShape> shapes) {
  if (!problem.is_variable) return shapes;
  shapes[slot::info] = one_per_matrix;
  for (const Dimension size : all_sizes) {
    if (varies(problem, size)) shapes[slot_of_sizes(size)] = one_per_matrix;
  }
  return shapes;
}

int most_align(const Problem& problem) {
  if (problem.grouped == Dimension::none) return max_align;
  const BySlot<OperandShape> shapes = problem.op->shapes(problem);
  const bool cuts_columns =
      std::ranges::count(std::span(shapes).first(slot::info), problem.grouped, &OperandShape::rows) > 0;
  return cuts_columns ? bytes_of(problem.type) : max_align;
}

Problem with_sizes(Problem problem, const Sizes& sizes) {
  problem.is_variable = false;
  problem.grouped = Dimension::none;
  std::tie(problem.m, problem.n, problem.k) = std::tuple_cat(sizes);
  return problem;
}

// Most of the work lies in groups that are larger than the mean.
Problem typical_of(Problem problem) {
  if (problem.grouped == Dimension::none || problem.batch <= 2) return problem;
  Size& size = *std::array{&problem.m, &problem.n, &problem.k}[index_of(problem.grouped)];
  size = ceil_div(2 * size, problem.batch);
  return problem;
}

std::vector<Sizes> assumed_sizes(const Problem& problem) {
  return problem.grouped != Dimension::none ? spread_by_rank(problem) : spread_evenly(problem);
}

double summed_over_batch(const Problem& problem, double (*count)(const Problem&)) {
  const auto of = [&](const Sizes& sizes, Size matrices) {
    Problem alike = with_sizes(problem, sizes);
    alike.batch = matrices;
    return count(alike);
  };
  if (problem.grouped != Dimension::none) {  // A count is linear in each size, so one group may stand for all.
    Sizes empty = bounds_of(problem);
    empty[index_of(problem.grouped)] = 0;
    return problem.batch == 0 ? 0 : of(bounds_of(problem), 1) + of(empty, problem.batch - 1);
  }
  const std::vector<Sizes> all = assumed_sizes(problem);
  double sum = 0;
  for (Size i = 0; i < std::ssize(all); ++i) sum += of(all[i], ceil_div(problem.batch - i, std::ssize(all)));
  return sum;
}

}  // namespace tilefit
