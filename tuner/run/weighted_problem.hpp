// A problem, and how often an application asks for it.
#pragma once

#include <unordered_map>
#include <vector>

#include "kernels/core/problem.hpp"

namespace tilefit {

struct WeightedProblem {
  Problem problem;
  double calls = 1;
  bool operator==(const WeightedProblem&) const = default;
};

using Workload = std::vector<WeightedProblem>;

// With one row for each problem, where it first came.
inline Workload merged(const Workload& rows) {
  Workload workload;
  std::unordered_map<Problem, size_t, ProblemHash> places;
  for (const WeightedProblem& row : rows) {
    const auto [place, is_new] = places.emplace(row.problem, workload.size());
    if (is_new) workload.push_back({row.problem, 0});
    workload[place->second].calls += row.calls;
  }
  return workload;
}

}  // namespace tilefit
