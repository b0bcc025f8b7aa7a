// The tilefit command.
#include "apps/command_line.hpp"
#include "apps/commands/commands.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if standard error itself fails.
  return tilefit::run_command_line({argv + 1, argv + argc}, tilefit::all_commands());
}
