// The schedule for a list of problems: a turn for each, and then more where time can be won.
#pragma once

#include "tuner/run/device_run.hpp"

namespace tilefit {

void take_turns(DeviceRun& run, const Workload& workload);

}  // namespace tilefit
