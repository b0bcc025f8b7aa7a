#include "tests/support/shell.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "base/text.hpp"
#include "db/connection.hpp"
#include "tuner/worker/process.hpp"

namespace tilefit::test {

const Words& variables_at_start() {
  static const Words variables = [] {
    Words all = all_variables();
    std::erase_if(all, [](const std::string& variable) { return variable.starts_with("TILEFIT_"); });
    return all;
  }();
  return variables;
}

std::string built(const std::string& name) { return std::filesystem::canonical(own_program()).parent_path() / name; }

std::string preloaded_drop_in() { return "LD_PRELOAD=" + built("../lib/libtilefit_blas.so"); }

Running::Running(const Words& command, const Words& variables) {
  Words all = variables_at_start();
  for (const std::string& variable : variables) {
    std::erase_if(all,
                  [&](const std::string& old) { return old.starts_with(variable.substr(0, variable.find('=') + 1)); });
    all.push_back(variable);
  }
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, 1, (output_.path() / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  ::posix_spawn_file_actions_addopen(&actions, 2, (output_.path() / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  // A shell that runs the tests in the background has them ignore Ctrl-C.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t every_signal;
  ::sigfillset(&every_signal);
  ::posix_spawnattr_setsigdefault(&attributes, &every_signal);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  const int status = ::posix_spawnp(&id_, command.at(0).c_str(), &actions, &attributes, pointers_to(command).data(),
                                    pointers_to(all).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  REQUIRE_MESSAGE(status == 0, "cannot start ", command[0]);
}

Running::~Running() {
  if (id_ == 0) return;
  signal(SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

void Running::signal(int number) const { ::kill(id_, number); }

std::string Running::error_so_far() const { return read_file(output_.path() / "err").value_or(""); }

Finished Running::wait() {
  int status = 0;
  ::waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          read_file(output_.path() / "out").value_or(""), error_so_far()};
}

Finished run_test_alone(const std::string& name, const Words& variables) {
  Finished finished = Running({own_program(), "--no-skip", "--test-case=" + name}, variables).wait();
  // A name that matches nothing would pass too.
  if (finished.status == 0) REQUIRE_MESSAGE(finished.out.find(" 1 passed") != std::string::npos, finished.out);
  return finished;
}

bool eventually(const std::function<bool()>& condition) {
  for (int i = 0; i < 12000 && !condition(); ++i) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  return condition();
}

std::int64_t User::count(const std::string& sql) const {
  try {
    return db::Connection(database(), db::Connection::Access::read).prepare(sql).integer();
  } catch (const db::Error&) {
    return 0;
  }
}

Path User::write(const std::string& name, std::string_view content) const {
  REQUIRE(publish_file(path(name), content));
  return path(name);
}

Words User::variables(Words more) const {
  more.insert(more.begin(), {"TILEFIT_DB=" + database().string(), "TILEFIT_CACHE=" + path("cache").string(),
                             "TMPDIR=" + home_.path().string(), "TILEFIT_DEVICE=cpu"});
  return more;
}

Finished User::tilefit(Words arguments, Words more) const {
  arguments.insert(arguments.begin(), built("tilefit"));
  return Running(arguments, variables(std::move(more))).wait();
}

nlohmann::json User::json(Words arguments, Words more) const {
  arguments.emplace_back("--json");
  const Finished finished = tilefit(std::move(arguments), std::move(more));
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  return nlohmann::json::parse(finished.out);
}

Finished User::tune_until_reached(Words arguments, const Words& more) const {
  arguments.insert(arguments.begin(), {"tune", "--json", "--budget", ""});
  for (int seconds = 14;; seconds *= 2) {
    arguments[3] = std::to_string(seconds);
    Finished finished = tilefit(arguments, more);
    if (!contains(finished.err, "the budget ended before")) return finished;
    REQUIRE_MESSAGE(seconds < 600, finished.err);
  }
}

nlohmann::json User::tune_all(Words arguments, const Words& more) const {
  const Finished finished = tune_until_reached(std::move(arguments), more);
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  return nlohmann::json::parse(finished.out)["results"];
}

std::vector<pid_t> User::processes(const std::string& variable) const {
  std::vector<pid_t> ids;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const std::optional<std::int64_t> id = parse_integer(entry.path().filename().string());
    const std::string variables = read_file(entry.path() / "environ").value_or("");
    if (id && contains(variables, database().string()) && contains(variables, variable + '\0'))
      ids.push_back(static_cast<pid_t>(*id));
  }
  return ids;
}

Words User::query(const std::string& sql) const {
  db::Connection connection(database(), db::Connection::Access::write);
  Words values;
  for (db::Statement rows = connection.prepare(sql); rows.step();) rows.read(values.emplace_back());
  return values;
}

}  // namespace tilefit::test
