// What `tune` prints about the problems that it was given.
#pragma once

#include "apps/output/workload_total.hpp"
#include "tuner/tune.hpp"

namespace tilefit {

Json json_of(const TuneResult& result);

// Rows that needed no trial are only counted.
void print_table(const std::vector<TuneResult>& results);

std::vector<WorkloadTotal> totals_of(const std::vector<TuneResult>& results);

}  // namespace tilefit
