// Workload files: tables with a problem on each row, and other tools' logs.
#pragma once

#include "apps/input/csv.hpp"
#include "tuner/run/weighted_problem.hpp"

namespace tilefit {

struct WorkloadFile {
  Workload workload;               // Rows for one problem add up their calls.
  bool counts_calls = false;       // Whether it says how often an application makes each call.
  std::vector<std::string> notes;  // For the user: how it was read, and what was left out.
};

// All throw Fault::invalid_argument, with the file, the line and the cause.
WorkloadFile parse_workload(std::string_view bytes, const std::string& name);
WorkloadFile read_workload_file(const Path& path);

// For tables that this program has written.
Workload workload_of(const CsvTable& table);
inline Workload read_workload(const Path& path) { return read_workload_file(path).workload; }

}  // namespace tilefit
