// Where a device, transfers included, overtakes the host's BLAS.
#pragma once

#include <string>

#include "dispatch/select/tuned_settings.hpp"

namespace tilefit {

// The GEMM or Cholesky of that order whose crossover stands for the problem's.
Problem square_like(const Problem& problem, Size order);

// The order that stands for the problem's: 0 if the device was never faster, and nothing if it was not measured.
std::optional<Size> crossover_of(const Problem& problem, const TunedSettings& tuned);

// Whether the problem has as much work as the square at the crossover, and as much for each byte.
bool is_past_crossover(const Problem& problem, const TunedSettings& tuned);

}  // namespace tilefit
