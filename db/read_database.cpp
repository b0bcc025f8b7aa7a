// Each table is scanned by itself, as a foreign file's keys and indexes promise nothing about what a join would cost.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "db/choice_json.hpp"
#include "db/exchange.hpp"
#include "db/portfolios.hpp"
#include "db/rows.hpp"
#include "db/schema.hpp"

namespace tilefit::db {
namespace {

class Reader {
 public:
  Reader(Connection& connection, const Filter& filter, Receiver& receiver)
      : connection_(connection), filter_(filter), receiver_(receiver), version_(readable_version(connection)) {}

  void read() {
    scan("devices", fmt::format("id, {}, name", device_key), most_keys, [&](Statement& row, Id id) {
      DeviceRow device;
      read_row(row, device);
      if (filter_.device(device) && devices_.insert(id).second) receiver_.device(id, device);
    });
    scan("problems", fmt::format("id, {}", problem_key), most_keys, [&](Statement& row, Id id) {
      ProblemRow problem;
      read_row(row, problem);
      if (filter_.problem(problem)) problems_.emplace(id, std::move(problem));
    });
    read_quarantine();
    read_winners();
    if (version_ >= 5) pass_on_portfolios();
    if (filter_.trials) read_trials();
  }

 private:
  // The first column is an id, which `visit` gets.
  void scan(const char* table, const std::string& columns, std::int64_t most,
            const std::function<void(Statement&, Id)>& visit) {
    Statement rows = connection_.prepare(fmt::format("SELECT {} FROM {} NOT INDEXED", columns, table));
    for (std::int64_t count = 1; rows.step(); ++count) {
      if (count > most) throw Error(fmt::format("it has more than {} {}", most, table));
      Id id = 0;
      rows.read(id);
      visit(rows, id);
    }
  }

  // Null for one that is filtered out.
  const ProblemRow* read_problem(Statement& row) const {
    Id id = 0;
    row.read(id);
    const auto found = problems_.find(id);
    return found != problems_.end() ? &found->second : nullptr;
  }

  bool is_sound(ChoiceRow& choice, const char* what) {
    try {
      rewrite_objects(choice);
      return true;
    } catch (const BadRecord& bad) {
      receiver_.skip(what, bad.what());
      return false;
    }
  }

  void read_quarantine() {
    if (version_ < 3) return;
    scan("quarantine", fmt::format("device, problem, {}", choice_columns), most_keys, [&](Statement& row, Id) {
      const ProblemRow* problem = read_problem(row);
      ChoiceRow choice;
      read_row(row, choice);
      failed_.emplace(problem, std::move(choice));
    });
  }

  void read_winners() {
    scan("winners", fmt::format("device, problem, {}, {}", choice_columns, timing_columns_in(version_)), most_keys,
         [&](Statement& row, Id device) {
           const ProblemRow* problem = read_problem(row);
           if (problem == nullptr || !devices_.contains(device)) return;
           WinnerRow winner{.problem = *problem};
           read_row(row, winner);
           if (failed_.contains({problem, winner.choice})) return receiver_.skip("winner", "it is in quarantine");
           if (is_sound(winner.choice, "winner")) receiver_.winner(device, winner);
         });
  }

  void pass_on_portfolios() {
    for (auto& [key, portfolio] : read_portfolios(connection_)) {
      const auto family = problems_.find(key.second);
      if (family == problems_.end() || !devices_.contains(key.first)) continue;
      portfolio.family = family->second;
      std::erase_if(portfolio.members, [&](const MemberRow& member) {
        return failed_.contains({&family->second, member.choice});
      });
      if (std::ranges::all_of(portfolio.members,
                              [&](MemberRow& member) { return is_sound(member.choice, "portfolio"); }))
        receiver_.portfolio(key.first, portfolio);
    }
  }

  void read_trials() {
    std::set<Id> runs;
    scan("runs", "id, device, version, strategy, seed, budget_seconds, started", most_keys, [&](Statement& row, Id id) {
      Id device = 0;
      RunRow run;
      std::string started;
      row.read(device, run.version, run.strategy, run.seed, run.budget_seconds, started);
      if (devices_.contains(device) && runs.insert(id).second) receiver_.run(id, device, run, started);
    });
    scan("trials", fmt::format("run, problem, {}, stage, outcome, seconds, spread, ended", choice_columns),
         most_records, [&](Statement& row, Id run) {
           const ProblemRow* problem = read_problem(row);
           if (problem == nullptr || !runs.contains(run)) return;
           TrialRow trial;
           std::string ended;
           read_row(row, trial.choice);
           row.read(trial.stage, trial.outcome, trial.seconds, trial.spread, ended);
           if (is_sound(trial.choice, "trial")) receiver_.trial(run, *problem, trial, ended);
         });
  }

  Connection& connection_;
  const Filter& filter_;
  Receiver& receiver_;
  std::int64_t version_;
  std::set<Id> devices_;
  std::map<Id, ProblemRow> problems_;
  std::set<std::pair<const ProblemRow*, ChoiceRow>> failed_;
};

}  // namespace

void read_database(Connection& connection, const Filter& filter, Receiver& receiver) {
  connection.snapshot([&] { Reader(connection, filter, receiver).read(); });
}

void read_shared_file(const std::filesystem::path& path, Receiver& receiver) {
  require_file(path);
  if (static_cast<std::int64_t>(std::filesystem::file_size(path)) > most_file_bytes) {
    throw Error(fmt::format("it is larger than {} GiB", most_file_bytes >> 30));
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("it cannot be opened: " + std::generic_category().message(errno));
  if (file.peek() != 'S') return read_json(file, receiver);  // As in "SQLite format 3".
  file.close();
  Connection connection(path, Connection::Access::foreign);
  read_database(connection, {}, receiver);
}

}  // namespace tilefit::db
