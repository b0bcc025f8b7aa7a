// Where a device, transfers included, overtakes the host's BLAS. It is stored among the device's ceilings.
#pragma once

#include <map>
#include <string>

#include "kernels/core/problem.hpp"

namespace tilefit {

// The GEMM or Cholesky of that order whose crossover stands for the problem's.
Problem square_like(const Problem& problem, Size order);

// Its value is the least order at which the device was faster, or 0 if it never was.
std::string crossover_name(const Problem& problem);

// Whether the problem has as much work as the square at the crossover, and as much for each byte.
bool is_past_crossover(const Problem& problem, const std::map<std::string, double>& ceilings);

}  // namespace tilefit
