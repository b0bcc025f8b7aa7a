// Holds a GPU's queue while the host enqueues the calls that are to be timed, so that the host's cost does not show.
#pragma once

#include "device/compiler.hpp"
#include "tuner/measure/stopwatch.hpp"

namespace tilefit {

// By the best clock; on a GPU, behind a delay.
Stopwatch device_stopwatch(Compiler& compiler, Queue& queue);

}  // namespace tilefit
