// A part of a workload, for one of several tuners that do not talk to each other.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/core/operation.hpp"
#include "tuner/run/weighted_problem.hpp"

namespace tilefit {

struct Shard {
  Size index = 0;
  Size count = 1;
};

// Problems are dealt out by their work, so that each shard gets large and small ones. The workload keeps its order.
inline Workload share_of(Workload workload, Shard shard) {
  Workload by_work = workload;
  std::ranges::stable_sort(by_work, std::greater{},
                           [](const WeightedProblem& wanted) { return wanted.problem.op->flops(wanted.problem); });
  std::unordered_map<Problem, Size, ProblemHash> places;
  for (const WeightedProblem& wanted : by_work) places.emplace(wanted.problem, std::ssize(places));
  std::erase_if(workload,
                [&](const WeightedProblem& wanted) { return places[wanted.problem] % shard.count != shard.index; });
  return workload;
}

// Neighbours stay together, as the families of one type learn from each other.
inline std::vector<Problem> share_of_families(const std::vector<Problem>& families, Shard shard) {
  const auto edge = [&](Size index) {
    return families.begin() +
           static_cast<Size>(std::ceil(static_cast<double>(index) / static_cast<double>(shard.count) *
                                           static_cast<double>(families.size()) -
                                       1e-9));
  };
  return {edge(shard.index), edge(shard.index + 1)};
}

}  // namespace tilefit
