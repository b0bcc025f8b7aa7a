// Starts a user's program as a shell would: found on PATH, with this process's streams and variables.
#pragma once

#include <string>
#include <system_error>
#include <vector>

namespace tilefit {

struct CannotStart : std::system_error {
  using std::system_error::system_error;
};

// Replaces this process with it.
[[noreturn]] void become(const std::vector<std::string>& command);

// Waits for it, and passes on the signals that other processes send here. Gives its exit status, or 128 plus the signal
// that ended it.
int run_in_foreground(const std::vector<std::string>& command);

}  // namespace tilefit
