// Runs a strategy against recorded costs, to judge it without a device.
#pragma once

#include <cstdint>
#include <vector>

#include "tuner/search/strategy.hpp"

namespace tilefit {

struct Landscape {
  std::vector<std::vector<int>> configs;  // Rows of parameter values. An absent combination is not admitted.
  std::vector<double> costs;              // One per row, positive. A non-finite cost is a config that fails.
};

struct ReplayResult {
  double median;
  double p90;                    // Interpolated between the two nearest runs, like the median.
  std::vector<int> evaluations;  // In the order of the seeds.
};

// For each seed from `first_seed` on, counts the evaluations, one at a time, up to and including the first that reaches
// 95% of the best speed. Throws std::invalid_argument for bad input.
ReplayResult replay(const Landscape& landscape, StrategyKind kind, int seeds, std::uint64_t first_seed);

}  // namespace tilefit
