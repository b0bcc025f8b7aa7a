// The shared library in processes of their own, in the surroundings that applications run in.
#include <doctest/doctest.h>

#include <list>
#include <set>

#include "tests/support/shell.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view ran_the_winner = "tuned\ngemm_plain\n{\"group_size\":32}\n";

Words application(Words words = {}) {
  words.insert(words.begin(), {built("tilefit-test-application"), built("../lib/libtilefit.so")});
  return words;
}

void check_at_once(int processes, const Words& command, const Words& variables,
                   std::string_view expected = ran_the_winner) {
  std::list<Running> all;
  for (int i = 0; i < processes; ++i) all.emplace_back(command, variables);
  for (Running& one : all) {
    const Finished finished = one.wait();
    CHECK_MESSAGE(finished.status == 0, finished.err);
    CHECK(finished.out == expected);
  }
}

std::set<Path> names_in(const Path& folder) {
  std::set<Path> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

TEST_CASE("16 readers without root or a home find the winner in a read-only folder and leave nothing") {
  const TemporaryFolder site;
  const TemporaryFolder driver;
  const Path database = site.path() / "site.db";
  store_winner(database, plain_cpu_winner());
  const std::optional<std::string> before = read_file(database);
  fs::permissions(database, fs::perms{0444});
  fs::permissions(site.path(), fs::perms{0555});
  fs::permissions(driver.path(), fs::perms::all);

  Words command = application({"nobody"});
  command.insert(command.begin(), {"env", "-u", "HOME", "-u", "XDG_DATA_HOME", "-u", "XDG_CACHE_HOME"});
  const Words variables{"TILEFIT_DB=" + database.string(), "POCL_CACHE_DIR=" + driver.path().string()};
  check_at_once(1, command, variables);  // The driver compiles once, and not 16 times.
  check_at_once(16, command, variables);
  CHECK((names_in(site.path()) == std::set<Path>{"site.db"}));
  CHECK((read_file(database) == before));
  fs::permissions(site.path(), fs::perms::owner_all);
}

TEST_CASE("eight processes share an empty cache and then one with a truncated file") {
  const User user;
  store_winner(user.database(), plain_cpu_winner());
  check_at_once(8, application(), user.variables());
  std::set<Path> names = names_in(user.path("cache"));
  names.erase("verdicts");
  REQUIRE(names.size() == 1);
  const Path binary = user.path("cache") / *names.begin();
  const std::uintmax_t half = fs::file_size(binary) / 2;
  fs::resize_file(binary, half);
  check_at_once(8, application(), user.variables());
  CHECK(fs::file_size(binary) > half);
}

TEST_CASE("a locale with a decimal comma and digit grouping gives the same kernel and files") {
  const User plain;
  const User german;
  const Finished made = Running({"localedef", "-i", "de_DE", "-f", "UTF-8", german.path("de_DE.UTF-8")}).wait();
  REQUIRE_MESSAGE(made.status == 0, made.err);
  const auto variables = [&](const User& user) {
    store_winner(user.database(), plain_cpu_winner());
    return user.variables({"TILEFIT_RECORD=" + user.path("calls.csv").string(), "LC_ALL=de_DE.UTF-8",
                           "LOCPATH=" + german.path("").string()});
  };
  check_at_once(1, application(), variables(plain));
  check_at_once(1, application({"locale"}), variables(german), std::string("1.234,5\n").append(ran_the_winner));
  CHECK((names_in(german.path("cache")) == names_in(plain.path("cache"))));
  CHECK(read_file(german.path("calls.csv")).value() == read_file(plain.path("calls.csv")).value());
}

TEST_CASE("an application ends well without clean-up and after it unloads the library") {
  const User user;
  store_winner(user.database(), plain_cpu_winner());
  for (const Words& words : {Words{"careless"}, Words{"unload"}, Words{"careless", "unload"}}) {
    INFO(words);
    check_at_once(1, application(words), user.variables());
  }
}

}  // namespace
}  // namespace tilefit::test
