// Keeps a device's tensor cores busy and does nothing else, so that their speed can be measured.
#pragma once

#include <optional>

#include "kernels/core/plan.hpp"

namespace tilefit {

struct MatrixPeak {
  Launcher launcher;       // Takes memory with one scalar for each work-item, and an int: the rounds.
  double flops_per_round;  // For each work-item.
};

// Nothing where the device has no units for this type and math mode.
std::optional<MatrixPeak> matrix_peak(Type type, Math math, Compiler& compiler);

}  // namespace tilefit
