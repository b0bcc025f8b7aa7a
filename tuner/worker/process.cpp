#include "tuner/worker/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.hpp"

namespace tilefit {
namespace {

constexpr int child_descriptor = 3;

}  // namespace

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = const_cast<char*>(texts[i].c_str());
  return pointers;
}

bool Channel::send(const std::string& line) const {
  const std::string text = line + '\n';
  for (size_t sent = 0; sent < text.size();) {
    const ssize_t count = ::send(socket_.descriptor(), text.data() + sent, text.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) sent += count;
  }
  return true;
}

std::optional<std::string> Channel::receive(const std::function<bool()>& keep_waiting) {
  while (received_.find('\n') == std::string::npos) {
    pollfd request{socket_.descriptor(), POLLIN, 0};
    if (::poll(&request, 1, keep_waiting ? 50 : -1) <= 0) {
      if (keep_waiting && !keep_waiting()) return std::nullopt;
      continue;
    }
    std::array<char, 4096> chunk{};
    const ssize_t count = ::read(socket_.descriptor(), chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) received_.append(chunk.data(), count);
  }
  const size_t end = received_.find('\n');
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

ChildProcess::ChildProcess(const std::vector<std::string>& command, const std::vector<std::string>& variables) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail(Fault::device, "cannot connect to a worker process: {}", system_error_text());
  }
  channel_ = Channel(File(ends[0]));
  const File theirs(ends[1]);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, theirs.descriptor(), child_descriptor);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // Drivers print stack dumps for the failures that a search is bound to meet.
  if (environment("TILEFIT_LOG") != "1") ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);

  // In a process group of its own, Ctrl-C reaches only us, and we can kill the linkers that it starts.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const int status = ::posix_spawn(&id_, command.at(0).c_str(), &actions, &attributes, pointers_to(command).data(),
                                   pointers_to(variables).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (status != 0) fail(Fault::device, "cannot start a worker process: {}", std::generic_category().message(status));
}

std::string ChildProcess::end() {
  const pid_t id = std::exchange(id_, 0);
  if (id == 0) return {};
  ::kill(-id, SIGKILL);
  int status = 0;
  while (::waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status))
    return fmt::format("the worker died of signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
  return fmt::format("the worker exited with status {}", WEXITSTATUS(status));
}

void undo_inherited_state() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
}

// A parent that died before this has closed the channel, so the first receive ends the child.
Channel connect_to_parent() {
  struct stat status {};
  require(::fstat(child_descriptor, &status) == 0 && S_ISSOCK(status.st_mode),
          "a worker is started by the tuner, not by hand");
  ::fcntl(child_descriptor, F_SETFD, FD_CLOEXEC);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_NAME, "tilefit-worker");
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  return Channel(File(child_descriptor));
}

std::vector<std::string> all_variables() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
  return variables;
}

// Not the path behind it: the file may be replaced while a run goes on.
std::string own_program() { return "/proc/self/exe"; }

void become_neighbour(const std::vector<std::string>& command) {
  const Path program = std::filesystem::read_symlink(own_program()).parent_path() / command.at(0);
  ::execv(program.c_str(), pointers_to(command).data());
}

int usable_processors() {
  cpu_set_t set;
  return ::sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : 1;
}

}  // namespace tilefit
