// Workload files: one problem on each row.
#pragma once

#include "apps/input/csv.hpp"
#include "tuner/run/weighted_problem.hpp"

namespace tilefit {

// Rows for one problem add up their calls. Throws Fault::invalid_argument, with the file, the line and the cause.
Workload workload_of(const CsvTable& table);
Workload read_workload(const Path& path);

}  // namespace tilefit
