// Divides one device's budget among its problems.
#pragma once

#include "tuner/tune.hpp"

namespace tilefit {

// Never throws: what goes wrong is in the report, beside what was finished before.
TuneReport tune_device(const DeviceInfo& found, const TuneSettings& settings, const Budget& budget, int lanes);

}  // namespace tilefit
