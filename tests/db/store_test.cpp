#include "db/store.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

using db::Store;

db::WinnerRow some_winner() {
  return {{"v", "m", "", 4, "opencl", "1", "c", "Robert'); DROP TABLE winners;--"},
          {"gemm", "f32", "native", 1, 2, 3, 1, "align=4"},
          {"kernel", "{}", "{}", "hash"},
          "tuned",
          0.5,
          0.01,
          std::nullopt};
}

TEST_CASE("a file of version 1 is read as it is and brought forward by a writer") {
  const User user;
  const std::string original = read_file(TILEFIT_SOURCE_FOLDER "/tests/db/files/version-1.db").value();
  REQUIRE(publish_file(user.database(), original));
  REQUIRE(user.query("PRAGMA user_version") == Words{"1"});
  db::WinnerRow winner = Store::open_for_reading(user.database()).winners().at(11);
  CHECK_FALSE(winner.library);
  CHECK(read_file(user.database()) == original);

  Store store = Store::open_for_writing(user.database());
  winner.library = {"cublas", 0.25, 0};
  store.promote(store.begin_run(winner.device, {}), winner, {});
  const std::vector<db::WinnerRow> winners = Store::open_for_reading(user.database()).winners();
  REQUIRE(winners.size() == 12);
  CHECK(winners[11].choice.config == winner.choice.config);
  CHECK(winners[11].library.seconds == 0.25);
  CHECK(user.query("SELECT count(library) || ' ' || count(library_spread) FROM winners") == Words{"1 1"});
}

TEST_CASE("a file of version 2 is read as it is and brought forward by a writer") {
  const User user;
  const std::string original = read_file(TILEFIT_SOURCE_FOLDER "/tests/db/files/version-2.db").value();
  user.write("tuning.db", original);
  const auto check_content = [](Store store) {
    const std::vector<db::WinnerRow> winners = store.winners();
    CHECK(winners.size() == 13);
    CHECK(std::ranges::count_if(winners, [](const db::WinnerRow& row) { return row.library.seconds > 0; }) == 3);
    CHECK(store.quarantined().empty());
  };
  check_content(Store::open_for_reading(user.database()));
  CHECK((read_file(user.database()) == original));
  check_content(Store::open_for_writing(user.database()));
  CHECK(user.query("PRAGMA user_version") == Words{"5"});
  CHECK(user.query("SELECT DISTINCT origin FROM runs") == Words{"tuned"});
}

TEST_CASE("a file of version 3 is read as it is and brought forward by a writer") {
  const User user;
  const std::string original = read_file(TILEFIT_SOURCE_FOLDER "/tests/db/files/version-3.db").value();
  user.write("tuning.db", original);
  const db::WinnerRow winner = Store::open_for_reading(user.database()).winners().at(0);
  CHECK(Store::open_for_reading(user.database()).benchmarks(winner.device).empty());
  CHECK((read_file(user.database()) == original));
  const Words trials = user.query("SELECT config || seconds FROM trials");
  Store::open_for_writing(user.database()).add_benchmarks(winner.device, {{winner.problem, "ours", "tuned", 1, 1}});
  CHECK(Store::open_for_reading(user.database()).benchmarks(winner.device).size() == 1);
  CHECK(user.query("SELECT config || seconds FROM trials") == trials);
}

TEST_CASE("benchmarks add up while our kernel stays the same") {
  const User user;
  Store store = Store::open_for_writing(user.database());
  const db::WinnerRow winner = some_winner();
  const auto add = [&](const std::string& kernel, const std::string& peer) {
    store.add_benchmarks(winner.device,
                         {{winner.problem, "ours", "tuned", 1, 1, kernel}, {winner.problem, "peer", peer, 2, 2}});
    return user.query("SELECT name FROM benchmarks WHERE role = 'peer' ORDER BY name");
  };
  CHECK(add("first", "a") == Words{"a"});
  CHECK(add("first", "b") == Words{"a", "b"});
  CHECK(add("second", "b") == Words{"b"});
}

TEST_CASE("a device's trials are visited in order with the time that its runs have taken") {
  const User user;
  Store store = Store::open_for_writing(user.database());
  const db::WinnerRow winner = some_winner();
  for (const db::DeviceRow& device : {winner.device, db::DeviceRow{}, winner.device})
    store.promote(store.begin_run(device, {}), winner, std::vector<db::TrialRow>(3000, {winner.choice}));
  user.query("UPDATE runs SET started = date('2020-01-01', id || ' days')");
  user.query("UPDATE trials SET ended = datetime('2020-01-01', run || ' days', ((id - 1) % 3000 + 1) || ' seconds')");
  double count = 0;
  double worst = 0;
  store.visit_trials(winner.device, [&](const db::ProblemRow& /*problem*/, const db::TrialRow& /*trial*/,
                                        double seconds) { worst = std::max(worst, std::abs(seconds - ++count)); });
  CHECK(count == 6000);
  CHECK(worst < 0.01);
}

TEST_CASE("the store keeps text as text and one winner for each device and problem") {
  const User user;
  Store store = Store::open_for_writing(user.database());
  db::WinnerRow winner = some_winner();
  const db::Id run = store.begin_run(winner.device, {"0", "model", 1, std::nullopt});
  store.add_trial(run, winner.problem,
                  {winner.choice, "screen", "crashed", std::nullopt, std::nullopt, "it's \"bad\""});
  store.promote(run, winner, {});
  winner.seconds = 0.25;
  store.promote(run, winner, {{winner.choice, "final", "measured", 0.25, 0.01, ""}});

  Store reader = Store::open_for_reading(user.database());
  REQUIRE(reader.winners().size() == 1);
  CHECK(reader.winners()[0].device.name == winner.device.name);
  CHECK(reader.winners()[0].seconds == 0.25);
  const std::vector<db::TrialRow> trials = reader.trials(winner.device, winner.problem);
  REQUIRE(trials.size() == 2);
  CHECK(trials[0].detail == "it's \"bad\"");
  CHECK_FALSE(trials[0].seconds);
  CHECK(user.query("PRAGMA journal_mode") == Words{"delete"});
}

TEST_CASE("winners are listed by size in whatever order they were stored") {
  const User user;
  db::Store store = db::Store::open_for_writing(user.database());
  const db::Id run = store.begin_run({}, {});
  for (const std::int64_t n : {4, 1, 2, 3, 5, 7, 6, 10, 8, 9})
    store.promote(run, {.problem = {.n = n}, .origin = "tuned"}, {});
  std::vector<std::int64_t> sizes;
  for (const db::WinnerRow& winner : store.winners()) sizes.push_back(winner.problem.n);
  CHECK((sizes == std::vector<std::int64_t>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}));
}

TEST_CASE("a promotion that fails leaves nothing of itself") {
  const User user;
  Store store = Store::open_for_writing(user.database());
  db::WinnerRow winner = some_winner();
  const db::Id run = store.begin_run(winner.device, {});
  winner.seconds = NAN;  // SQLite stores NaN as NULL, which the column refuses.
  CHECK_THROWS_AS(store.promote(run, winner, {{winner.choice, "final", "measured", 1, 0, ""}}), db::Error);
  CHECK(user.query("SELECT count(*) FROM trials") == Words{"0"});
}

TEST_CASE("another device's best trials are found") {
  const User user;
  Store store = Store::open_for_writing(user.database());
  const db::WinnerRow ours = some_winner();
  db::DeviceRow other = ours.device;
  other.driver = "2";
  const db::Id run = store.begin_run(other, {});
  for (const double seconds : {3.0, 1.0, 2.0})
    store.add_trial(run, ours.problem, {ours.choice, "screen", "measured", seconds, 0, ""});
  const std::vector<db::TrialRow> best = store.best_trials_elsewhere(ours.device, ours.problem, 2);
  REQUIRE(best.size() == 2);
  CHECK(best[0].seconds == 1.0);
  CHECK(store.best_trials_elsewhere(other, ours.problem, 2).empty());
}

TEST_CASE("a foreign or newer file is refused untouched") {
  for (const char* sql : {"CREATE TABLE notes (text)", "PRAGMA user_version = 99"}) {
    const User user;
    if (sql[0] == 'P') Store::open_for_writing(user.database());
    user.query(sql);
    const std::optional<std::string> before = read_file(user.database());
    CHECK_THROWS_AS(Store::open_for_writing(user.database()), db::Error);
    CHECK_THROWS_AS(Store::open_for_reading(user.database()), db::Error);
    CHECK(read_file(user.database()) == before);
  }
}

}  // namespace
}  // namespace tilefit::test
