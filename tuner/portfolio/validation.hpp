// Holds portfolios against the defaults, on shapes that they were not trained on.
#pragma once

#include "tuner/portfolio/training.hpp"

namespace tilefit {

struct TestShape {
  Shape shape;
  Choice by_default;
};

// The defaults' time over a portfolio's.
struct Gain {
  double mean = 0;  // Geometric.
  double lowest = 0;
  int shapes = 0;
};

// One for each portfolio, on the same shapes: those on which all were timed.
std::vector<Gain> gains_over_defaults(const std::vector<Portfolio>& portfolios, const std::vector<TestShape>& tests,
                                      const DeviceInfo& device, const Timer& timer);

}  // namespace tilefit
