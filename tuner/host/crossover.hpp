// Measures from which size on a device, transfers included, is faster than the host's BLAS.
#pragma once

#include "tuner/tune.hpp"

namespace tilefit {

// The part of a run that is kept for it.
double seconds_for_crossovers(std::optional<double> budget_seconds);

// For the kinds of problem that the report has winners for, and as far as the budget reaches; those without a stored
// crossover come first. The blocks of a type's GEMM are tuned before its crossover. A device that fails, or a host
// without BLAS, gets a warning.
void measure_crossovers(const TuneReport& report, const TuneSettings& settings, const Budget& budget);

}  // namespace tilefit
