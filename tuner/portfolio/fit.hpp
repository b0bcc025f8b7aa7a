// Fits a cost model's weights to measured times.
#pragma once

#include <vector>

#include "kernels/core/cost.hpp"

namespace tilefit {

struct Observation {
  Costs counts;
  double seconds;
  double importance = 1;
};

// Minimises the error in the logarithm of time, with little regard for outliers. A term that never counts for much
// gets 0.
Costs fit_weights(CostTerms terms, const std::vector<Observation>& observations);

}  // namespace tilefit
