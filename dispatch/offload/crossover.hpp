// Where a device, transfers included, overtakes the host's BLAS.
#pragma once

#include <string>

#include "dispatch/select/tuned_settings.hpp"

namespace tilefit {

// The GEMM or Cholesky of that order whose crossover stands for the problem's.
Problem square_like(const Problem& problem, Size order);

// Whether the problem has as much work as the square at the crossover, and as much for each byte.
bool is_past_crossover(const Problem& problem, const TunedSettings& tuned);

}  // namespace tilefit
