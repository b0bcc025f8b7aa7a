#include "base/process/signals.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <set>

#include "base/text.hpp"

namespace tilefit {
namespace {

// Signals belong to the process, so this cannot belong to a handle. It is never destroyed: calls may come at exit.
struct Shared {
  std::mutex mutex;
  std::set<const void*> driver_libraries;
  int waiting_drivers = 0;
  struct sigaction child_action {};
};

Shared& shared() {
  static Shared& state = *new Shared;
  return state;
}

// Each by its place in memory.
std::vector<const void*> loaded_libraries() {
  std::vector<const void*> places;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        static_cast<std::vector<const void*>*>(data)->push_back(std::bit_cast<const void*>(library->dlpi_addr));
        return 0;
      },
      &places);
  std::ranges::sort(places);
  return places;
}

// PoCL and LLVM may have been loaded before, by the application or its graphics driver.
bool is_drivers(sighandler_t handler) {
  Dl_info library{};
  if (::dladdr(reinterpret_cast<void*>(handler), &library) == 0) return false;
  const std::scoped_lock lock(shared().mutex);
  return shared().driver_libraries.contains(library.dli_fbase) || contains(library.dli_fname, "/libLLVM") ||
         contains(library.dli_fname, "/libpocl");
}

bool reaps_by_itself(const struct sigaction& action) {
  return action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT) != 0;
}

bool is_default(const struct sigaction& action) { return action.sa_handler == SIG_DFL && !reaps_by_itself(action); }

}  // namespace

bool replace_action(int signal, sighandler_t expected, const struct sigaction& action) {
  struct sigaction current {};
  return ::sigaction(signal, nullptr, &current) == 0 && current.sa_handler == expected &&
         ::sigaction(signal, &action, nullptr) == 0;
}

BlockedSignals::BlockedSignals() {
  sigset_t outside;
  ::sigfillset(&outside);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS}) ::sigdelset(&outside, fault);
  ::pthread_sigmask(SIG_BLOCK, &outside, &before_);
}

BlockedSignals::~BlockedSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

KeptHandlers::KeptHandlers() : actions_(NSIG), libraries_(loaded_libraries()) {
  for (int signal = 1; signal < NSIG; ++signal) ::sigaction(signal, nullptr, &actions_[signal]);
  ::sigaltstack(nullptr, &alternate_stack_);
}

KeptHandlers::~KeptHandlers() {
  {
    const std::vector<const void*> now = loaded_libraries();
    const std::scoped_lock lock(shared().mutex);
    std::ranges::set_difference(now, libraries_,
                                std::inserter(shared().driver_libraries, shared().driver_libraries.end()));
  }
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction current {};
    ::sigaction(signal, nullptr, &current);
    if (current.sa_handler != actions_[signal].sa_handler && is_drivers(current.sa_handler))
      ::sigaction(signal, &actions_[signal], nullptr);
  }
  ::sigaltstack(&alternate_stack_, nullptr);
}

WaitableChildren::WaitableChildren() {
  Shared& state = shared();
  const std::scoped_lock lock(state.mutex);
  if (state.waiting_drivers++ > 0) return;
  ::sigaction(SIGCHLD, nullptr, &state.child_action);
  if (!is_default(state.child_action)) replace_action(SIGCHLD, state.child_action.sa_handler, {});
}

WaitableChildren::~WaitableChildren() {
  Shared& state = shared();
  const std::scoped_lock lock(state.mutex);
  if (--state.waiting_drivers > 0 || is_default(state.child_action)) return;
  if (!replace_action(SIGCHLD, SIG_DFL, state.child_action)) return;
  siginfo_t child{};
  if (::waitid(P_ALL, 0, &child, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0 || child.si_pid == 0) return;
  while (reaps_by_itself(state.child_action) && ::waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  ::kill(::getpid(), SIGCHLD);
}

void WaitableChildren::end_all_after_fork() {
  if (shared().waiting_drivers > 0) replace_action(SIGCHLD, SIG_DFL, shared().child_action);
}

}  // namespace tilefit
