#include "db/store.hpp"

#include <fmt/core.h>

#include "db/schema.hpp"

namespace tilefit::db {
namespace {

// Each has as many parameters as the `bind` for its row gives values.
constexpr std::string_view select_device =
    "SELECT id FROM devices WHERE (vendor, model, architecture, compute_units, backend, driver, compiler) = "
    "(?, ?, ?, ?, ?, ?, ?)";
constexpr std::string_view select_problem =
    "SELECT id FROM problems WHERE (op, type, math, m, n, k, batch, attributes) = (?, ?, ?, ?, ?, ?, ?, ?)";
constexpr std::string_view trial_columns =
    "kernel, config, children, source_hash, stage, outcome, seconds, spread, detail";

void bind_row(Statement& statement, const DeviceRow& d) {
  statement.bind(d.vendor, d.model, d.architecture, d.compute_units, d.backend, d.driver, d.compiler);
}
void bind_row(Statement& statement, const ProblemRow& p) {
  statement.bind(p.op, p.type, p.math, p.m, p.n, p.k, p.batch, p.attributes);
}
void bind_row(Statement& statement, const ChoiceRow& c) {
  statement.bind(c.kernel, c.config, c.children, c.source_hash);
}
template <class Value>
void bind_row(Statement& statement, const Value& value) {
  statement.bind(value);
}

template <class... Values>
Statement query(Connection& connection, std::string_view sql, const Values&... values) {
  Statement statement = connection.prepare(std::string(sql));
  (bind_row(statement, values), ...);
  return statement;
}

void read_choice(Statement& row, ChoiceRow& c) { row.read(c.kernel, c.config, c.children, c.source_hash); }

std::vector<TrialRow> read_trials(Statement rows) {
  std::vector<TrialRow> trials;
  while (rows.step()) {
    TrialRow& trial = trials.emplace_back();
    read_choice(rows, trial.choice);
    rows.read(trial.stage, trial.outcome, trial.seconds, trial.spread, trial.detail);
  }
  return trials;
}

}  // namespace

Store Store::open_for_reading(const std::filesystem::path& path) {
  std::error_code error;
  const auto type = std::filesystem::status(path, error).type();
  if (type == std::filesystem::file_type::not_found) throw Error("it does not exist");
  if (type != std::filesystem::file_type::regular) throw Error(error ? error.message() : "it is not a file");
  Connection connection(path, Connection::Access::read);
  readable_version(connection);
  return Store(std::move(connection));
}

Store Store::open_for_writing(const std::filesystem::path& path) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (error) throw Error("its folder cannot be made: " + error.message());
  Connection connection(path, Connection::Access::write);
  make_schema_current(connection);
  return Store(std::move(connection));
}

std::vector<WinnerRow> Store::winners() {
  // A reader leaves an older file as it is.
  const bool has_libraries = readable_version(connection_) >= 2;
  Statement rows = connection_.prepare(
      fmt::format("SELECT vendor, model, architecture, compute_units, backend, driver, compiler, name,"
                  " op, type, math, m, n, k, batch, attributes, kernel, config, children, source_hash,"
                  " origin, seconds, spread, default_seconds, {}"
                  " FROM winners JOIN devices ON devices.id = device JOIN problems ON problems.id = problem"
                  " ORDER BY device, op, type, math, batch, n, m, k, attributes",
                  has_libraries ? "ifnull(library, ''), ifnull(library_seconds, 0.0), ifnull(library_spread, 0.0)"
                                : "'', 0.0, 0.0"));
  std::vector<WinnerRow> winners;
  while (rows.step()) {
    auto& [d, p, choice, origin, seconds, spread, default_seconds, library] = winners.emplace_back();
    rows.read(d.vendor, d.model, d.architecture, d.compute_units, d.backend, d.driver, d.compiler, d.name);
    rows.read(p.op, p.type, p.math, p.m, p.n, p.k, p.batch, p.attributes);
    read_choice(rows, choice);
    rows.read(origin, seconds, spread, default_seconds, library.name, library.seconds, library.spread);
  }
  return winners;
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

std::vector<TrialRow> Store::trials(const DeviceRow& device, const ProblemRow& problem) {
  return read_trials(query(connection_,
                           fmt::format("SELECT {} FROM trials JOIN runs ON runs.id = run"
                                       " WHERE problem = ({}) AND device = ({}) ORDER BY trials.id",
                                       trial_columns, select_problem, select_device),
                           problem, device));
}

std::vector<TrialRow> Store::best_trials_elsewhere(const DeviceRow& device, const ProblemRow& problem,
                                                   std::int64_t each) {
  return read_trials(query(connection_,
                           fmt::format("SELECT {0} FROM (SELECT {0},"
                                       " row_number() OVER (PARTITION BY device ORDER BY seconds) AS place"
                                       " FROM trials JOIN runs ON runs.id = run WHERE problem = ({1})"
                                       " AND device IS NOT ({2}) AND outcome = 'measured' AND stage = 'screen')"
                                       " WHERE place <= ? ORDER BY place, seconds",
                                       trial_columns, select_problem, select_device),
                           problem, device, each));
}

Id Store::id_of(const DeviceRow& device) {
  query(connection_,
        "INSERT OR IGNORE INTO devices (vendor, model, architecture, compute_units, backend, driver, compiler, name)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        device, device.name)
      .step();
  return query(connection_, select_device, device).integer();
}

Id Store::id_of(const ProblemRow& problem) {
  query(connection_,
        "INSERT OR IGNORE INTO problems (op, type, math, m, n, k, batch, attributes) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        problem)
      .step();
  return query(connection_, select_problem, problem).integer();
}

Id Store::begin_run(const DeviceRow& device, const RunRow& run) {
  Id id = 0;
  connection_.transaction([&] {
    id = query(connection_,
               "INSERT INTO runs (device, version, strategy, seed, budget_seconds) VALUES (?, ?, ?, ?, ?) RETURNING id",
               id_of(device), run.version, run.strategy, run.seed, run.budget_seconds)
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
  connection_.transaction([&] { insert_trial(run, id_of(problem), trial); });
}

void Store::set_ceilings(const DeviceRow& device, const std::map<std::string, double>& ceilings) {
  connection_.transaction([&] {
    const Id id = id_of(device);
    for (const auto& [name, value] : ceilings) {
      query(connection_, "INSERT OR REPLACE INTO ceilings (device, name, value) VALUES (?, ?, ?)", id, name, value)
          .step();
    }
  });
}

void Store::promote(Id run, const WinnerRow& winner, const std::vector<TrialRow>& final_round) {
  connection_.transaction([&] {
    const auto if_any = [&](double value) { return winner.library ? std::optional(value) : std::nullopt; };
    const Id problem = id_of(winner.problem);
    for (const TrialRow& trial : final_round) insert_trial(run, problem, trial);
    query(connection_,
          "INSERT OR REPLACE INTO winners (device, problem, kernel, config, children, source_hash, origin, seconds,"
          " spread, default_seconds, library, library_seconds, library_spread)"
          " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?)",
          id_of(winner.device), problem, winner.choice, winner.origin, winner.seconds, winner.spread,
          winner.default_seconds, winner.library.name, if_any(winner.library.seconds), if_any(winner.library.spread))
        .step();
  });
}

}  // namespace tilefit::db
