// Random problems that a device gets through quickly: to train and test portfolios on, and to benchmark.
#pragma once

#include "kernels/check/random.hpp"
#include "kernels/core/portfolio.hpp"
#include "tuner/measure/ceilings.hpp"

namespace tilefit {

struct Shape {
  Problem problem;
  double least_seconds;  // By the roofline.
  int calls;             // In one timing: short calls are repeated.
};

// Of any family. The operation must have families.
Shape draw_shape(Op op, Type type, Math math, const DeviceInfo& device, const Ceilings& ceilings, Random& random);

// All differ.
std::vector<Shape> draw_shapes(const Problem& family, const DeviceInfo& device, const Ceilings& ceilings, size_t count,
                               Random& random);

}  // namespace tilefit
