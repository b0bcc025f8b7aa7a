// What a device can do at most, as measured, and the least time that follows for a problem.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "device/compiler.hpp"
#include "kernels/core/problem.hpp"
#include "tuner/measure/stopwatch.hpp"

namespace tilefit {

// By name, as they are stored and shown: memory_gbps, local_gbps, transfer_gbps, launch_seconds, f32_gflops; and
// where the device has them, f64_gflops, f64_matrix_gflops, f16_matrix_gflops and tf32_matrix_gflops.
using Ceilings = std::map<std::string, double>;

Ceilings measure_ceilings(Compiler& compiler, Queue& queue, const Stopwatch& stopwatch);

std::optional<double> flops_per_second(const Ceilings& ceilings, Type type);

struct Roofline {
  double seconds;
  std::string_view bound;  // "arithmetic", "memory" or "launch".
};

// Nothing if a ceiling that it needs is missing. Operands that fit a cache can beat the memory bound.
std::optional<Roofline> roofline_of(const Problem& problem, const Ceilings& ceilings);

}  // namespace tilefit
