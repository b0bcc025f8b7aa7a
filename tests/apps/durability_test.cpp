// One database under kills, and under many processes at once.
#include <doctest/doctest.h>

#include <csignal>
#include <list>
#include <thread>

#include "base/text.hpp"
#include "kernels/check/random.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/skip.hpp"
#include "tests/support/winners.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit::test {
namespace {

constexpr const char* all_trials = "SELECT count(*) FROM trials";

Words explain() { return {built("tilefit"), "explain", "--device", "cpu", "--shape", "16"}; }
Words tune(const char* shape) {
  return {built("tilefit"), "tune", "--device", "cpu", "--shape", shape, "--budget", "1h"};
}

void check_found_winner(const Finished& finished) {
  CHECK_MESSAGE(contains(finished.out, "origin    tuned, match exact"), finished.out, finished.err);
}

// The application comes first, and so has to get past a journal that is left.
void check_after_kill(const User& user) {
  check_found_winner(Running(explain(), user.variables()).wait());
  CHECK(user.query("PRAGMA integrity_check") == Words{"ok"});
}

void sleep_up_to(double seconds, Random& random) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds * (random.real() + 1) / 2));
}

TEST_SUITE("alone") {
  TEST_CASE("an import that is killed at any moment leaves all of its trials or none") {
    const User user;
    const db::WinnerRow winner = plain_cpu_winner();
    constexpr Size trials = 30000;  // More than SQLite's cache holds, so that the file is written before the commit.
    db::Store theirs = db::Store::open_for_writing(user.path("theirs.db"));
    theirs.promote(theirs.begin_run(winner.device, {"theirs"}), winner,
                   std::vector(trials, db::TrialRow{winner.choice, "screen", "measured", 1, 0}));
    store_winner(user.database(), winner);
    const std::string before = read_file(user.database()).value();
    const Words import{built("tilefit"), "import", user.path("theirs.db")};
    const double start = now();
    REQUIRE(Running(import, user.variables()).wait().status == 0);
    const double whole = now() - start;

    Random random(1);
    for (int kill = 0; kill < (is_full_run() ? 50 : 5); ++kill) {
      user.write("tuning.db", before);
      Running importer(import, user.variables());
      sleep_up_to(whole, random);
      importer.signal(SIGKILL);
      importer.wait();
      check_after_kill(user);
      const Size found = user.count(all_trials);
      CHECK((found == 0 || found == trials));
    }
  }

  TEST_CASE("a tuner that is killed at 50 random moments keeps every finished trial") {
    ONLY_IN_THE_FULL_RUN();
    const User user;
    store_winner(user.database(), plain_cpu_winner());
    Random random(2);
    for (int kill = 0; kill < 50; ++kill) {
      Running tuner(tune("64"), user.variables());
      sleep_up_to(5, random);
      const Size finished = user.count(all_trials);
      tuner.signal(SIGKILL);
      tuner.wait();
      check_after_kill(user);
      CHECK(user.count(all_trials) >= finished);
    }
    CHECK(user.count(all_trials) > 0);
  }

  TEST_CASE("two tuners and 16 readers share one file and every reader finds the winner") {
    const User user;
    store_winner(user.database(), plain_cpu_winner());
    const Running first(tune("32"), user.variables());
    const Running second(tune("48"), user.variables());
    REQUIRE(eventually([&] { return user.count("SELECT count(DISTINCT run) FROM trials") == 2; }));
    std::list<Running> readers;
    for (int reader = 0; reader < 16; ++reader) readers.emplace_back(explain(), user.variables());
    for (Running& reader : readers) check_found_winner(reader.wait());
  }
}

}  // namespace
}  // namespace tilefit::test
