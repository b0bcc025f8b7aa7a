// The tilefit command.
#include "apps/command_line.hpp"
#include "apps/commands/commands.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if standard error itself fails.
  using namespace tilefit;
  return run_command_line({argv + 1, argv + argc},
                          {devices_command(), tune_command(), bench_command(), show_command(), explain_command(),
                           prepare_command(), verify_command(), export_command(), import_command(), replay_command()});
}
