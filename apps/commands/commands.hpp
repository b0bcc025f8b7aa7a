// The subcommands.
#pragma once

#include "apps/input/arguments.hpp"
#include "tuner/worker/worker.hpp"

namespace tilefit {

Command devices_command();
Command tune_command();
Command bench_command();
Command show_command();
Command explain_command();
Command prepare_command();
Command run_command();
Command verify_command();
Command export_command();
Command import_command();
Command diff_command();
Command prune_command();
Command report_command();
Command replay_command();

inline std::vector<Command> all_commands() {
  return {devices_command(), tune_command(),  bench_command(),  show_command(),   explain_command(),
          prepare_command(), run_command(),   verify_command(), export_command(), import_command(),
          diff_command(),    prune_command(), report_command(), replay_command()};
}

// This program is started again with that word to get a worker.
constexpr const char* worker_command = "worker";
// And with this one, by `run`, to compile ahead of the program.
constexpr const char* preparer_command = "prepare-drop-ins";
inline WorkerSettings own_workers() { return {.command = {own_program(), worker_command}}; }

}  // namespace tilefit
