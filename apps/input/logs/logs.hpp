// The logs and result files of other tools. All of them give column-major calls, unless a line says otherwise.
#pragma once

#include <optional>

#include "apps/input/workload_row.hpp"

namespace tilefit::logs {

// Each gives nothing for a line that is no call of an operation that we have. For one that is, but cannot be read, it
// throws Fault::invalid_argument.
std::optional<Cells> tunable_op_call(std::string_view line);
std::optional<Cells> amd_bench_call(std::string_view line);
std::optional<Cells> blaslt_call(std::string_view line);
std::optional<Cells> mkl_verbose_call(std::string_view line);

// The text's calls, with a note on the lines that are none. Nothing if it is no such file. Throws
// Fault::invalid_argument if it is one, and has no call that we can take.
struct Calls {
  Workload workload;
  std::vector<std::string> notes;
};
std::optional<Calls> calls_in(std::string_view text, const std::string& name);

}  // namespace tilefit::logs
