// The steps of `tilefit tune`, which a cluster's ranks take too.
#pragma once

#include "apps/input/shared_options.hpp"
#include "tuner/tune.hpp"

namespace tilefit {

// All but the workload. Call it before any driver is loaded.
TuneSettings tune_settings(const Arguments& arguments);
TuneReport tune_with_progress(const std::vector<DeviceInfo>& devices, TuneSettings settings);
ExitStatus print_report(const TuneReport& report, const Arguments& arguments);

}  // namespace tilefit
