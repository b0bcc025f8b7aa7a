// The schedule for an application: the budget follows the time that it spends in each row.
#pragma once

#include <unordered_set>

#include "tuner/run/device_run.hpp"

namespace tilefit {

using ProblemSet = std::unordered_set<Problem, ProblemHash>;

// Each row's share of the budget tends to its share of what can be won. Returns the rows that got no task, as they are
// too light to need one.
ProblemSet follow_calls(DeviceRun& run, const Workload& rows);

}  // namespace tilefit
