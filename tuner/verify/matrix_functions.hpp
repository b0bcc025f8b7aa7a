// Finds out, before a run counts on them, whether a device's compiler really has its vendor's matrix functions.
#pragma once

#include "tuner/tune.hpp"

namespace tilefit {

// Checks the default of each type that has such an instruction, in a worker. Where that fails, it warns and leaves the
// type's instructions out, so that the run's defaults and children are the portable ones. A run that is short of time
// checks fewer types.
DeviceInfo with_working_matrix_functions(DeviceInfo device, const TuneSettings& settings, const Budget& budget);

}  // namespace tilefit
