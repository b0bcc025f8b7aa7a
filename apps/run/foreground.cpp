#include "apps/run/foreground.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tuner/worker/process.hpp"

namespace tilefit {
namespace {

[[noreturn]] void refuse(const std::vector<std::string>& command, int error) {
  throw CannotStart(error, std::generic_category(), "cannot run '" + command.front() + "'");
}

}  // namespace

// The command ignores SIGXFSZ for its own sake, and the program must not inherit that.
void become(const std::vector<std::string>& command) {
  std::signal(SIGXFSZ, SIG_DFL);
  ::execvp(command.front().c_str(), pointers_to(command).data());
  refuse(command, errno);
}

int run_in_foreground(const std::vector<std::string>& command) {
  sigset_t awaited;
  sigset_t before;
  sigset_t restored;
  ::sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) ::sigaddset(&awaited, signal);
  ::sigemptyset(&restored);
  ::sigaddset(&restored, SIGXFSZ);
  ::pthread_sigmask(SIG_BLOCK, &awaited, &before);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &before);
  ::posix_spawnattr_setsigdefault(&attributes, &restored);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, command.front().c_str(), nullptr, &attributes, pointers_to(command).data(), environ);
  ::posix_spawnattr_destroy(&attributes);

  int status = 0;
  while (error == 0 && ::waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t sender{};
    const int signal = ::sigwaitinfo(&awaited, &sender);
    if (signal > 0 && signal != SIGCHLD && sender.si_code != SI_KERNEL)
      ::kill(child, signal);  // A terminal reaches both.
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) refuse(command, error);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace tilefit
