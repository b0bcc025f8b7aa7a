// The time of a whole workload on one device, with each row counted as often as it is called.
#pragma once

#include "apps/output/json_output.hpp"

namespace tilefit {

struct WorkloadTotal {
  std::string device;
  double calls = 0;
  double before_seconds = 0;
  double seconds = 0;
  int untimed_rows = 0;  // They are in none of the sums.

  // The two times must be equal unless they clearly differ.
  void add(double row_calls, double row_before_seconds, double row_seconds);
};

// Adds the device's if it is missing.
WorkloadTotal& total_for(std::vector<WorkloadTotal>& totals, const std::string& device);

Json json_of(const std::vector<WorkloadTotal>& totals);

// `before` is such as "before this run".
void print_totals(const std::vector<WorkloadTotal>& totals, std::string_view before);

}  // namespace tilefit
