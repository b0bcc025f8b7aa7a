// Keeps a process's signals as its application has set them, whatever drivers do or need.
#pragma once

#include <csignal>
#include <vector>

namespace tilefit {

// Blocks the signals that come from outside, on this thread and on those that it starts meanwhile.
class BlockedSignals {
 public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

 private:
  sigset_t before_{};
};

// At its end, takes out the handlers that drivers have installed. What the application's other threads install stays.
class KeptHandlers {
 public:
  KeptHandlers();
  KeptHandlers(const KeptHandlers&) = delete;
  KeptHandlers& operator=(const KeptHandlers&) = delete;
  ~KeptHandlers();

 private:
  std::vector<struct sigaction> actions_;  // By signal.
  stack_t alternate_stack_{};
  std::vector<const void*> libraries_;
};

// While any lives, a driver can wait for its own child: the system does not reap it because SIGCHLD is ignored, and
// neither does a handler. Afterwards the application's children are reaped, or signalled, as they would have been.
class WaitableChildren {
 public:
  WaitableChildren();
  WaitableChildren(const WaitableChildren&) = delete;
  WaitableChildren& operator=(const WaitableChildren&) = delete;
  ~WaitableChildren();

  // In a forked child, where the threads that held one are gone.
  static void end_all_after_fork();
};

// Sets a signal's action, unless somebody has replaced the `expected` handler meanwhile.
bool replace_action(int signal, sighandler_t expected, const struct sigaction& action);

}  // namespace tilefit
