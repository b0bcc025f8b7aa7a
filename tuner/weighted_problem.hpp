// A problem, and how often an application asks for it.
#pragma once

#include <vector>

#include "kernels/problem.hpp"

namespace tilefit {

struct WeightedProblem {
  Problem problem;
  double calls = 1;
  bool operator==(const WeightedProblem&) const = default;
};

using Workload = std::vector<WeightedProblem>;

}  // namespace tilefit
