// What a site's administrator does: show, diff and prune.
#include <doctest/doctest.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/skip.hpp"
#include "tests/support/winners.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit::test {
namespace {

// On a card that is not present.
db::WinnerRow winner_of(const char* driver, Size n, double seconds, int group_size = 32) {
  db::WinnerRow winner = plain_cpu_winner();
  winner.device = {"v", "m", "", 4, "opencl", driver, "c", "Abacus"};
  winner.problem.n = n;
  winner.seconds = seconds;
  winner.choice.config = fmt::format(R"({{"group_size":{}}})", group_size);
  return winner;
}

// Winners of this CPU and of an absent card, a portfolio, and trials of which one crashed.
void fill(const Path& database, Size trials) {
  db::Store store = db::Store::open_for_writing(database);
  const db::WinnerRow own = plain_cpu_winner();
  std::vector<db::TrialRow> rows(trials, {own.choice, "screen", "measured", 1, 0});
  rows.push_back({own.choice, "screen", "crashed"});
  store.promote(store.begin_run(own.device, {}), own, rows);
  const auto [row, members] = db::built_in_portfolios().front();
  db::PortfolioRow portfolio = row;
  portfolio.members = db::read_members(members);
  portfolio.origin = "tuned";
  store.set_portfolio(portfolio);
  store_winner(database, winner_of("9.1", 16, 1e-3));
}

Words changes(const User& user, const Path& old_file, const Path& new_file) {
  const nlohmann::json found = user.json({"diff", old_file, new_file});
  Words rows;
  for (const char* key : {"results", "portfolios"}) {
    for (const nlohmann::json& row : found[key])
      rows.push_back(row["problem"].get<std::string>() + " " + row["change"].get<std::string>());
  }
  return rows;
}

TEST_CASE("diff finds nothing between a database and its exports") {
  const User user;
  fill(user.database(), 3);
  for (const char* name : {"export.json", "export.db"}) {
    REQUIRE(user.tilefit({"export", user.path(name)}).status == 0);
    CHECK(user.tilefit({"diff", user.database(), user.path(name)}).out ==
          "No difference. Winners and portfolios: 3 unchanged.\n");
  }
  user.query("DELETE FROM members WHERE place = 0");
  CHECK(changes(user, user.path("export.json"), user.database()).at(0).ends_with(" changed"));
  CHECK(user.tilefit({"diff", user.database()}).status == 2);
  CHECK(contains(user.tilefit({"diff", user.database(), user.path("none")}).err, "none: it does not exist"));
}

TEST_CASE("diff sets a new driver's rows against the old one's and shows no noise as a change of speed") {
  const User user;
  const Path before = user.path("before.db");
  for (const Size n : {1, 2, 3, 4, 5, 6}) store_winner(before, winner_of("9.1", n, 1e-3));
  store_winner(before, winner_of("10.0", 1, 4e-3));
  for (const db::WinnerRow& winner :
       {winner_of("11.0", 1, 2e-3), winner_of("11.0", 2, 2e-3), winner_of("11.0", 3, 1.03e-3),
        winner_of("11.0", 4, 1.03e-3, 64), winner_of("9.1", 5, 9e-3), winner_of("11.0", 7, 1e-3)})
    store_winner(user.database(), winner);
  Words found = changes(user, before, user.database());
  std::ranges::sort(found);
  CHECK(found == Words{"gemm f32 16x1x16 NN faster", "gemm f32 16x1x16 NN lost", "gemm f32 16x2x16 NN slower",
                       "gemm f32 16x4x16 NN changed", "gemm f32 16x6x16 NN lost", "gemm f32 16x7x16 NN added"});
  CHECK(contains(user.tilefit({"diff", before, user.database()}).out, "Abacus (opencl), driver 9.1 to 11.0\n"));
}

TEST_CASE("prune removes trials and keeps every winner and model and a copy") {
  const User user;
  fill(user.database(), 100);
  const std::string before = read_file(user.database()).value();
  CHECK(user.tilefit({"prune"}).status == 2);
  CHECK(user.tilefit({"prune", "--device", ""}).status == 2);
  CHECK(user.json({"prune", "--trials", "--dry-run"})["results"].at(0)["trials"] == 100);
  CHECK(read_file(user.database()) == before);

  const Path copy = user.json({"prune", "--trials"})["copy"].get<std::string>();
  CHECK(read_file(copy) == before);
  CHECK(2 * std::filesystem::file_size(user.database()) <= before.size());
  CHECK(changes(user, copy, user.database()).empty());
  CHECK(user.query("SELECT outcome FROM trials") == Words{"crashed"});
  CHECK(user.json({"prune", "--trials"})["copy"].is_null());
  CHECK(user.json({"prune", "--device", "abacus"})["copy"] != copy.string());
  CHECK(read_file(copy) == before);
  CHECK(user.tilefit({"prune", "--trials", "--db", user.path("none.db")}).status == 1);
  CHECK_FALSE(std::filesystem::exists(user.path("none.db")));
}

TEST_CASE("prune removes the driver that is named or what is stale and nothing else") {
  const User user;
  fill(user.database(), 1);
  store_winner(user.database(), winner_of("9.10", 16, 1e-3));
  db::WinnerRow winner = plain_cpu_winner();
  winner.device.driver = "older";
  store_winner(user.database(), winner);
  winner = winner_of("9.10", 17, 1e-3);
  winner.choice.source_hash = "0123";
  store_winner(user.database(), winner);
  winner.problem.n = 18;
  winner.choice.kernel = "from_a_later_release";
  store_winner(user.database(), winner);
  const auto left = [&] {
    return user.query(
        "SELECT iif(model = 'm', driver, 'cpu') || ' ' || n FROM winners JOIN devices ON devices.id = device"
        " JOIN problems ON problems.id = problem ORDER BY 1");
  };
  CHECK(user.json({"prune", "--driver", "9.1", "--no-copy"})["copy"].is_null());
  CHECK(left() == Words{"9.10 16", "9.10 17", "9.10 18", "cpu 16", "cpu 16"});
  user.json({"prune", "--stale", "--device", "abacus"});
  CHECK(left() == Words{"9.10 16", "9.10 18", "cpu 16", "cpu 16"});
  user.json({"prune", "--stale", "--device", "cpu"});
  CHECK(left() == Words{"9.10 16", "9.10 18", "cpu 16"});
  CHECK(user.count("SELECT count(*) FROM portfolios") == 1);
  user.query("UPDATE members SET source_hash = '0123'");
  CHECK(user.json({"prune", "--stale"})["results"].at(0)["portfolios"] == 1);
  CHECK(user.query("PRAGMA foreign_key_check").empty());
  CHECK(contains(user.tilefit({"prune", "--driver", "9"}).err, "--driver '9' names no stored driver"));
}

TEST_CASE("a prune that is killed at any moment loses nothing") {
  const User user;
  constexpr Size trials = 30000;  // More than SQLite's cache holds.
  fill(user.database(), trials);
  const std::string before = read_file(user.database()).value();
  const Path original = user.write("original.db", before);
  const Path copy = user.path("tuning.before-prune-1.db");
  const Words prune{built("tilefit"), "prune", "--trials"};
  const double start = now();
  REQUIRE(Running(prune, user.variables()).wait().status == 0);
  const double whole = now() - start;
  const int kills = is_full_run() ? 50 : 8;
  for (int kill = 1; kill <= kills; ++kill) {
    std::filesystem::remove(copy);
    user.write("tuning.db", before);
    Running pruner(prune, user.variables());
    std::this_thread::sleep_for(std::chrono::duration<double>(whole * kill / kills));
    pruner.signal(SIGKILL);
    pruner.wait();
    CHECK(user.json({"show"})["results"].size() == 2);
    CHECK(user.query("PRAGMA integrity_check") == Words{"ok"});
    CHECK(changes(user, original, user.database()).empty());
    CHECK((user.count("SELECT count(*) FROM trials") == trials + 1 || read_file(copy) == before));
  }
}

TEST_CASE("show gives each device's driver and what it has covered within 100 columns") {
  const User user;
  fill(user.database(), 0);
  const std::string text = user.tilefit({"show", "--builtin"}).out;
  CHECK(contains(text, "\nAbacus (opencl), driver 9.1. Portfolios: none. Tuned shapes: 1 of gemm.\n"));
  CHECK(std::ranges::max(split(text, '\n'), {}, &std::string_view::size).size() <= 100);
  const nlohmann::json shown = user.json({"show", "--device", "abacus"});
  CHECK(shown["results"].at(0)["driver"] == "9.1");
  CHECK(shown["devices"].at(0)["winners"]["gemm"] == 1);
}

TEST_CASE("a file to record into or a site's database that cannot be used is said by every command and in the log") {
  const User user;
  const Words variables{"TILEFIT_RECORD=" + user.path("no/calls.csv").string(),
                        "TILEFIT_SITE_DB=" + user.path("site.db").string()};
  const auto check_said = [](const std::string& err) {
    CHECK_MESSAGE(contains(err, "TILEFIT_RECORD: not recording: "), err);
    CHECK_MESSAGE(contains(err, "(TILEFIT_SITE_DB) is not used: "), err);
  };
  for (const Words& command : {Words{"devices"},
                               {"show"},
                               {"tune", "--shape", "0"},
                               {"bench", "--shape", "0"},
                               {"explain", "--shape", "0"},
                               {"prepare", "--shape", "0"},
                               {"verify"},
                               {"export", "x"},
                               {"import", "x"},
                               {"diff", "x"},
                               {"prune"},
                               {"report", "x"},
                               {"replay", "x"},
                               {"run", "--", "true"}})
    check_said(user.tilefit(command, variables).err);
  Words logging = user.variables(variables);
  CHECK(Running({built("tilefit-minimal")}, logging).wait().err.empty());
  logging.emplace_back("TILEFIT_LOG=1");
  check_said(Running({built("tilefit-minimal")}, logging).wait().err);

  CHECK(user.tilefit({"devices"}, {"TILEFIT_RECORD=" + user.path("calls.csv").string()}).err.empty());
  CHECK_FALSE(std::filesystem::exists(user.path("calls.csv")));
  CHECK(contains(user.tilefit({"devices"}, {"TILEFIT_RECORD=" + user.write("other.csv", "a,b\n").string()}).err,
                 "does not start with"));
}

}  // namespace
}  // namespace tilefit::test
