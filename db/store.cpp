#include "db/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "db/portfolios.hpp"
#include "db/rows.hpp"
#include "db/schema.hpp"

namespace tilefit::db {
namespace {

constexpr std::string_view trial_columns =
    "kernel, config, children, source_hash, stage, outcome, seconds, spread, detail";

void read_trial(Statement& row, TrialRow& trial) {
  read_row(row, trial.choice);
  row.read(trial.stage, trial.outcome, trial.seconds, trial.spread, trial.detail);
}

std::vector<TrialRow> read_trials(Statement rows) {
  std::vector<TrialRow> trials;
  while (rows.step()) read_trial(rows, trials.emplace_back());
  return trials;
}

// Follows each cycle of the permutation, so that a row is swapped once and no second list is needed.
void rearrange(std::vector<WinnerRow>& winners, std::vector<std::pair<Id, size_t>> order) {
  for (size_t start = 0; start < order.size(); ++start) {
    size_t place = start;
    for (; order[place].second != start; place = std::exchange(order[place].second, place)) {
      std::swap(winners[place], winners[order[place].second]);
    }
    order[place].second = place;
  }
}

}  // namespace

Store::Store(Connection connection) : connection_(std::move(connection)), version_(readable_version(connection_)) {}

Store Store::open_for_reading(const std::filesystem::path& path) {
  return Store(Connection(path, Connection::Access::read));
}

Store Store::open_for_writing(const std::filesystem::path& path, KeepWaiting keep_waiting) {
  Connection connection(path, Connection::Access::write, std::move(keep_waiting));
  connection.transaction([&] { make_schema_current(connection); });
  return Store(std::move(connection));
}

// Every new handle waits for this. SQLite would take twice as long if it joined the devices and sorted the wide rows.
std::vector<WinnerRow> Store::winners() {
  std::vector<WinnerRow> winners;
  std::vector<std::pair<Id, size_t>> order;  // Each winner's device and place.
  connection_.snapshot([&] {
    std::map<Id, DeviceRow> devices;
    Id id = 0;
    for (Statement rows = connection_.prepare(fmt::format("SELECT id, {}, name FROM devices", device_key));
         rows.step();) {
      rows.read(id);
      read_row(rows, devices[id]);
    }
    winners.reserve(connection_.prepare("SELECT count(*) FROM winners").integer());
    Statement rows = connection_.prepare(
        fmt::format("SELECT device, {}, {}, {}, origin FROM winners CROSS JOIN problems ON problems.id = problem",
                    problem_key, choice_columns, timing_columns_in(version_)));
    while (rows.step()) {
      rows.read(id);
      order.emplace_back(id, winners.size());
      WinnerRow& winner = winners.emplace_back();
      winner.device = devices[id];
      read_row(rows, winner.problem);
      read_row(rows, winner);
      rows.read(winner.origin);
    }
  });

  std::ranges::sort(order, {}, [&](const std::pair<Id, size_t>& entry) {
    const ProblemRow& p = winners[entry.second].problem;
    return std::tie(entry.first, p.op, p.type, p.math, p.batch, p.n, p.m, p.k, p.attributes);
  });
  rearrange(winners, std::move(order));
  return winners;
}

std::vector<PortfolioRow> Store::portfolios() {
  std::vector<PortfolioRow> portfolios;
  if (version_ < 5) return portfolios;
  connection_.snapshot([&] {
    Statement owners = connection_.prepare(
        fmt::format("SELECT {}, name, {} FROM devices, problems WHERE (devices.id, problems.id) = (?, ?)", device_key,
                    problem_key));
    for (auto& [key, portfolio] : read_portfolios(connection_)) {
      if (!with(owners, key.first, key.second).step()) continue;
      read_row(owners, portfolio.device);
      read_row(owners, portfolio.family);
      portfolios.push_back(std::move(portfolio));
    }
  });
  return portfolios;
}

std::vector<QuarantineRow> Store::quarantined() {
  std::vector<QuarantineRow> entries;
  if (version_ < 3) return entries;
  Statement rows = connection_.prepare(
      fmt::format("SELECT {}, name, {}, {}, reason FROM quarantine JOIN devices ON devices.id = device"
                  " JOIN problems ON problems.id = problem",
                  device_key, problem_key, choice_columns));
  while (rows.step()) {
    QuarantineRow& entry = entries.emplace_back();
    read_row(rows, entry.device);
    read_row(rows, entry.problem);
    read_row(rows, entry.choice);
    rows.read(entry.reason);
  }
  return entries;
}

std::vector<ChoiceRow> Store::candidates(const DeviceRow& device, const ProblemRow& problem, std::int64_t most) {
  Statement rows =
      query(connection_,
            fmt::format("SELECT {} FROM candidates JOIN devices ON devices.id = device WHERE problem = ({})"
                        " AND (vendor, model) = (?, ?) ORDER BY is_known DESC, backend != ?, seconds LIMIT ?",
                        choice_columns, select_problem),
            problem, device.vendor, device.model, device.backend, most);
  std::vector<ChoiceRow> choices;
  while (rows.step()) read_row(rows, choices.emplace_back());
  return choices;
}

std::map<std::string, double> Store::ceilings(const DeviceRow& device) {
  Statement rows =
      query(connection_, fmt::format("SELECT name, value FROM ceilings WHERE device = ({})", select_device), device);
  std::map<std::string, double> ceilings;
  for (std::string name; rows.step();) {
    rows.read(name);
    rows.read(ceilings[name]);
  }
  return ceilings;
}

std::vector<DeviceCeilings> Store::all_ceilings() {
  std::vector<DeviceCeilings> all;
  for (Statement rows = connection_.prepare(fmt::format("SELECT {}, name FROM devices", device_key)); rows.step();) {
    read_row(rows, all.emplace_back().device);
    all.back().ceilings = ceilings(all.back().device);
  }
  return all;
}

std::vector<TrialRow> Store::trials(const DeviceRow& device, const ProblemRow& problem) {
  return read_trials(
      query(connection_,
            fmt::format("SELECT {} FROM trials JOIN runs ON runs.id = run"
                        " WHERE problem = ({}) AND device = ({}) AND origin = 'tuned' ORDER BY trials.id",
                        trial_columns, select_problem, select_device),
            problem, device));
}

std::vector<TrialRow> Store::best_trials_elsewhere(const DeviceRow& device, const ProblemRow& problem,
                                                   std::int64_t each) {
  return read_trials(
      query(connection_,
            fmt::format("SELECT {0} FROM (SELECT {0},"
                        " row_number() OVER (PARTITION BY device ORDER BY seconds) AS place"
                        " FROM trials JOIN runs ON runs.id = run WHERE problem = ({1})"
                        " AND (device IS NOT ({2}) OR origin != 'tuned') AND outcome = 'measured' AND stage = 'screen')"
                        " WHERE place <= ? ORDER BY place, seconds",
                        trial_columns, select_problem, select_device),
            problem, device, each));
}

void Store::visit_trials(const DeviceRow& device,
                         const std::function<void(const ProblemRow&, const TrialRow&, double)>& visit) {
  Statement rows = connection_.prepare(
      fmt::format("SELECT trials.id, run, (julianday(ended) - julianday(started)) * 86400, {}, {} FROM trials"
                  " CROSS JOIN runs ON runs.id = run CROSS JOIN problems ON problems.id = problem"
                  " WHERE trials.id > ? AND device = ({}) ORDER BY trials.id LIMIT 4096",
                  problem_key, trial_columns, select_device));
  std::map<Id, double> run_seconds;
  double total = 0;
  // Between the pages, the file is not locked.
  for (Id last = 0, first = -1; last > first;) {
    for (with(rows, first = last, device); rows.step();) {
      Id run = 0;
      double seconds = 0;
      ProblemRow problem;
      TrialRow trial;
      rows.read(last, run, seconds);
      read_row(rows, problem);
      read_trial(rows, trial);
      if (seconds > run_seconds[run]) total += seconds - std::exchange(run_seconds[run], seconds);
      visit(problem, trial, total);
    }
  }
}

std::vector<BenchmarkRow> Store::benchmarks(const DeviceRow& device) {
  std::vector<BenchmarkRow> sides;
  if (version_ < 4) return sides;
  Statement rows = query(connection_,
                         fmt::format("SELECT {}, role, name, seconds, ratio, detail FROM benchmarks"
                                     " JOIN problems ON problems.id = problem WHERE device = ({})",
                                     problem_key, select_device),
                         device);
  while (rows.step()) {
    BenchmarkRow& side = sides.emplace_back();
    read_row(rows, side.problem);
    rows.read(side.role, side.name, side.seconds, side.ratio, side.detail);
  }
  return sides;
}

void Store::add_benchmarks(const DeviceRow& device, const std::vector<BenchmarkRow>& sides) {
  const BenchmarkRow& ours = sides.at(0);
  connection_.transaction([&] {
    const Id device_id = id_of(connection_, device);
    const Id problem = id_of(connection_, ours.problem);
    query(connection_,
          "DELETE FROM benchmarks WHERE (device, problem) = (?1, ?2) AND NOT EXISTS"
          " (SELECT 1 FROM benchmarks WHERE (device, problem, role, name, detail) = (?1, ?2, ?3, ?4, ?5))",
          device_id, problem, ours.role, ours.name, ours.detail)
        .step();
    for (const BenchmarkRow& side : sides) {
      query(connection_,
            "INSERT OR REPLACE INTO benchmarks (device, problem, role, name, seconds, ratio, detail)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            device_id, problem, side.role, side.name, side.seconds, side.ratio, side.detail)
          .step();
    }
  });
}

Id Store::begin_run(const DeviceRow& device, const RunRow& run) {
  Id id = 0;
  connection_.transaction([&] {
    id = query(connection_,
               "INSERT INTO runs (device, version, strategy, seed, budget_seconds) VALUES (?, ?, ?, ?, ?) RETURNING id",
               id_of(connection_, device), run.version, run.strategy, run.seed, run.budget_seconds)
             .integer();
  });
  return id;
}

void Store::insert_trial(Id run, Id problem, const TrialRow& trial) {
  query(connection_,
        fmt::format("INSERT INTO trials (run, problem, {}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", trial_columns),
        run, problem, trial.choice, trial.stage, trial.outcome, trial.seconds, trial.spread, trial.detail)
      .step();
}

void Store::add_trial(Id run, const ProblemRow& problem, const TrialRow& trial) {
  connection_.transaction([&] { insert_trial(run, id_of(connection_, problem), trial); });
}

void Store::set_ceilings(const DeviceRow& device, const std::map<std::string, double>& ceilings) {
  connection_.transaction([&] {
    const Id id = id_of(connection_, device);
    for (const auto& [name, value] : ceilings) {
      query(connection_, "INSERT OR REPLACE INTO ceilings (device, name, value) VALUES (?, ?, ?)", id, name, value)
          .step();
    }
  });
}

void Store::promote(Id run, const WinnerRow& winner, const std::vector<TrialRow>& final_round) {
  connection_.transaction([&] {
    const Id problem = id_of(connection_, winner.problem);
    for (const TrialRow& trial : final_round) insert_trial(run, problem, trial);
    query(connection_,
          fmt::format("INSERT OR REPLACE INTO winners (device, problem, origin, {}, {}) VALUES (?, ?, ?, ?, ?, ?, ?, "
                      "?, ?, ?, ?, ?, ?)",
                      choice_columns, timing_columns),
          id_of(connection_, winner.device), problem, winner.origin, winner)
        .step();
    release({winner.device, winner.problem, winner.choice});
  });
}

void Store::set_portfolio(const PortfolioRow& portfolio) {
  connection_.transaction([&] {
    write_portfolio(connection_, id_of(connection_, portfolio.device), id_of(connection_, portfolio.family), portfolio);
  });
}

void Store::quarantine(const QuarantineRow& entry) {
  connection_.transaction([&] {
    query(connection_, "INSERT OR REPLACE INTO quarantine VALUES (?, ?, ?, ?, ?, ?, ?)",
          id_of(connection_, entry.device), id_of(connection_, entry.problem), entry.choice, entry.reason)
        .step();
  });
}

void Store::release(const QuarantineRow& entry) {
  query(connection_,
        fmt::format("DELETE FROM quarantine WHERE (device, problem, {}) = (({}), ({}), ?, ?, ?, ?)", choice_columns,
                    select_device, select_problem),
        entry.device, entry.problem, entry.choice)
      .step();
}

}  // namespace tilefit::db
