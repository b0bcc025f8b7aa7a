// Finds the subcommand, and turns what it throws into a message and an exit status.
#pragma once

#include "apps/input/arguments.hpp"

namespace tilefit {

ExitStatus run_command_line(std::vector<std::string> words, const std::vector<Command>& commands);

}  // namespace tilefit
