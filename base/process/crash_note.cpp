#include "base/process/crash_note.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <mutex>

#include "base/process/signals.hpp"

namespace tilefit {
namespace {

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

// A signal handler can reach nothing else.
struct Watched {
  std::mutex mutex;
  int count = 0;
  pid_t process = 0;
  std::array<std::atomic<const char*>, 64> files{};
  std::array<struct sigaction, NSIG> actions{};
};

Watched& watched() {
  static constinit Watched state;
  return state;
}

void make_file(const char* path) { const File made(::open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)); }

// A fault repeats itself on return. A signal that was sent has to be sent again.
void on_crash(int signal, siginfo_t* cause, void* /*context*/) {
  for (const std::atomic<const char*>& file : watched().files) {
    if (const char* path = file.load(); path != nullptr && watched().process == ::getpid()) make_file(path);
  }
  ::sigaction(signal, &watched().actions[signal], nullptr);
  if (cause->si_code <= 0 || signal == SIGTRAP) ::raise(signal);
}

struct sigaction crash_action() {
  struct sigaction action {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  return action;
}

}  // namespace

CrashNote::CrashNote(const Path& file, std::chrono::seconds patience) : file_(file) {
  try {
    const BlockedSignals blocked;
    timer_ = std::jthread([this, patience](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait_for(lock, stop, patience, [] { return false; });
      if (!stop.stop_requested()) make_file(file_.c_str());
    });
  } catch (const std::system_error&) {
    // The process may have no more threads. A hang then leaves no note.
  }
  Watched& state = watched();
  const std::scoped_lock lock(state.mutex);
  for (std::atomic<const char*>& slot : state.files) {
    if (slot_ == nullptr && slot == nullptr) (slot_ = &slot)->store(file_.c_str());
  }
  if (state.count++ > 0) return;
  state.process = ::getpid();
  const struct sigaction action = crash_action();
  for (const int signal : crash_signals) ::sigaction(signal, &action, &state.actions[signal]);
}

CrashNote::~CrashNote() {
  timer_ = {};
  Watched& state = watched();
  const std::scoped_lock lock(state.mutex);
  if (slot_ != nullptr) *slot_ = nullptr;
  ::unlink(file_.c_str());
  if (--state.count > 0) return;
  for (const int signal : crash_signals) replace_action(signal, crash_action().sa_handler, state.actions[signal]);
}

}  // namespace tilefit
