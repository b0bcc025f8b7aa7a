// The plans that a larger plan runs one after another, in one workspace. Steps with the same problem share one.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "kernels/core/plan.hpp"
#include "kernels/core/problem.hpp"

namespace tilefit {

class PlanSet {
 public:
  // Calls `make` only for a new problem.
  template <class Make>
  void add(const Problem& problem, Make make) {
    std::unique_ptr<Plan>& plan = plans_[problem];
    if (!plan) plan = make();
    workspace_bytes_ = std::max(workspace_bytes_, plan->workspace_bytes());
  }

  const Plan& at(const Problem& problem) const { return *plans_.at(problem); }
  Size workspace_bytes() const { return workspace_bytes_; }

 private:
  std::unordered_map<Problem, std::unique_ptr<Plan>, ProblemHash> plans_;
  Size workspace_bytes_ = 0;
};

}  // namespace tilefit
