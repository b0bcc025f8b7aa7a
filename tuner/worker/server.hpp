// The worker's side.
#pragma once

#include "kernels/registry.hpp"
#include "tuner/measure/stopwatch.hpp"

namespace tilefit {

// Answers the parent's requests until it hangs up. A `clock` replaces the device's and the host's in timings.
void serve_tuner(const Registry& registry, Clock clock = nullptr);

}  // namespace tilefit
