// Picks the few configs that together lose least against the best of all.
#pragma once

#include <span>
#include <vector>

namespace tilefit {

struct Members {
  std::vector<size_t> configs;
  double score;  // Their mean logarithm of time, with large losses counted more.
};

// For each config, the logarithm of its time on each shape; infinite where it does not run.
Members select_members(const std::vector<std::span<const double>>& log_times);

}  // namespace tilefit
