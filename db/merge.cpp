#include "db/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "db/choice_json.hpp"
#include "db/portfolios.hpp"
#include "db/rows.hpp"
#include "db/schema.hpp"

namespace tilefit::db {
namespace {

constexpr size_t longest_text = 256;

bool is_time(double seconds) { return seconds > 0 && seconds < 1e9; }
bool is_spread(double spread) { return spread >= 0 && spread < 1e9; }

// Null if there is none.
const char* fault_of(const ProblemRow& p, const ChoiceRow& choice) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  if (!is_name(p.op) || !is_name(p.type) || !is_name(p.math) || std::min({p.m, p.n, p.k, p.batch}) < 0 ||
      p.attributes.size() > longest_text || !std::ranges::all_of(p.attributes, is_plain)) {
    return "its problem is malformed";
  }
  return is_name(choice.kernel) && is_name(choice.source_hash) ? nullptr : "its kernel's name or hash is malformed";
}

const char* fault_of(const WinnerRow& w) {
  if (!is_time(w.seconds) || !is_spread(w.spread) || !is_time(w.default_seconds.value_or(1)))
    return "its time is impossible";
  if (w.library && !(is_name(w.library.name) && is_time(w.library.seconds) && is_spread(w.library.spread)))
    return "its library is malformed";
  return fault_of(w.problem, w.choice);
}

// Gives the weights their one form as text.
const char* fault_of(PortfolioRow& p) {
  if (!is_time(p.gain) || !is_time(p.lowest_gain) || p.test_shapes < 1) return "its gain is impossible";
  if (p.members.empty() || p.members.size() > most_members) return "it has no members, or too many";
  for (MemberRow& member : p.members) {
    const std::optional<Weights> weights = weights_in(member.weights);
    if (!weights) return "its weights are not named, finite and positive";
    member.weights = text_of_weights(*weights);
    if (const char* fault = fault_of(p.family, member.choice)) return fault;
  }
  return nullptr;
}

void require_short(std::initializer_list<std::string_view> texts, const char* owner) {
  if (std::ranges::any_of(texts, [](std::string_view text) { return text.size() > longest_text; })) {
    throw Error(fmt::format("{} has a text of more than {} bytes", owner, longest_text));
  }
}

// Takes one file. Winners and trials wait in temporary tables until their devices and runs are known.
class Merger final : public Receiver {
 public:
  Merger(Connection& connection, const Appraise& appraise, Tally& tally)
      : connection_(connection),
        appraise_(appraise),
        tally_(tally),
        stage_winner_(connection.prepare("INSERT INTO new_winners VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")),
        stage_trial_(connection.prepare("INSERT INTO new_trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")) {}

  static void make_tables(Connection& connection) {
    connection.execute(
        fmt::format("CREATE TEMP TABLE new_winners (device, problem, {0}, {1}, is_known);"
                    "CREATE TEMP TABLE new_trials (run, problem, place, {0}, stage, outcome, seconds, spread, ended);"
                    "CREATE TEMP TABLE new_runs (theirs, problem, ours, had, PRIMARY KEY (theirs, problem));",
                    choice_columns, timing_columns)
            .c_str());
  }

  void device(Id id, const DeviceRow& d) override {
    require_short({d.vendor, d.model, d.architecture, d.backend, d.driver, d.compiler, d.name}, "a device");
    if (d.compute_units < 1 || d.compute_units > 1 << 20)
      throw Error("a device has an impossible number of compute units");
    devices_[id] = d;
    require_few(devices_.size(), "devices");
  }

  void run(Id id, Id device, const RunRow& run, const std::string& started) override {
    require_short({run.version, run.strategy, started}, "a run");
    runs_[id] = {device, run, started};
    require_few(runs_.size(), "runs");
  }

  void trial(Id run, const ProblemRow& problem, const TrialRow& t, const std::string& ended) override {
    if (const char* fault = fault_of(problem, t.choice)) return skip("trial", fault);
    if (!is_name(t.stage) || !is_name(t.outcome) || ended.size() > longest_text)
      return skip("trial", "its outcome is malformed");
    if (!is_time(t.seconds.value_or(t.outcome == "measured" ? 0 : 1)) || !is_spread(t.spread.value_or(0)))
      return skip("trial", "its time is impossible");
    const Id ours = id_of_problem(problem);
    with(stage_trial_, run, ours, trials_[{run, ours}]++, t.choice, t.stage, t.outcome, t.seconds, t.spread, ended)
        .step();
  }

  void winner(Id device, const WinnerRow& winner) override {
    require_few(++winners_, "winners");
    if (const char* fault = fault_of(winner)) return skip("winner", fault);
    const Appraisal appraisal = appraise_(winner);
    if (!appraisal.fault.empty()) return skip("winner", appraisal.fault);
    with(stage_winner_, device, id_of_problem(winner.problem), winner, std::int64_t{appraisal.is_known}).step();
  }

  void portfolio(Id device, const PortfolioRow& given) override {
    PortfolioRow portfolio = given;
    portfolio.origin = "imported";
    if (const char* fault = fault_of(portfolio)) return skip("portfolio", fault);
    for (const MemberRow& member : portfolio.members) {
      const Appraisal appraisal = appraise_({.problem = portfolio.family, .choice = member.choice});
      if (!appraisal.fault.empty()) return skip("portfolio", appraisal.fault);
    }
    portfolios_.emplace_back(device, std::move(portfolio));
    require_few(portfolios_.size(), "portfolios");
  }

  void skip(const std::string& what, const std::string& reason) override { ++tally_[{what, Fate::skipped, reason}]; }

  void finish() {
    merge_winners();
    merge_portfolios();
    merge_trials();
    connection_.execute("DELETE FROM new_winners; DELETE FROM new_trials; DELETE FROM new_runs");
  }

 private:
  struct Run {
    Id device;
    RunRow row;
    std::string started;
    Id ours = 0;
  };

  static void require_few(size_t count, const char* things) {
    if (count > most_keys) throw Error(fmt::format("it has more than {} {}", most_keys, things));
  }

  Id id_of_problem(const ProblemRow& problem) {
    Id& id = problems_[problem];
    if (id == 0) id = id_of(connection_, problem);
    require_few(problems_.size(), "problems");
    return id;
  }

  Id id_of_device(Id theirs) {
    Id& id = device_ids_[theirs];
    if (id != 0) return id;
    if (!devices_.contains(theirs)) throw Error("a record belongs to no device");
    return id = id_of(connection_, devices_[theirs]);
  }

  // A run is the same wherever it is stored, by when and how it began.
  Id id_of_run(Id theirs) {
    if (!runs_.contains(theirs)) throw Error("a trial belongs to no run");
    auto& [their_device, row, started, ours] = runs_[theirs];
    if (ours != 0) return ours;
    const Id device = id_of_device(their_device);
    ours =
        query(connection_,
              "SELECT ifnull(min(id), 0) FROM runs WHERE (started, device, version, strategy, seed) = (?, ?, ?, ?, ?)",
              started, device, row.version, row.strategy, row.seed)
            .integer();
    if (ours != 0) return ours;
    return ours = query(connection_,
                        "INSERT INTO runs (started, device, version, strategy, seed, budget_seconds, origin) VALUES "
                        "(?, ?, ?, ?, ?, ?, 'imported') RETURNING id",
                        started, device, row.version, row.strategy, row.seed, row.budget_seconds)
                      .integer();
  }

  // A run only ever appends a problem's trials, so those beyond the number that are stored are the new ones.
  void merge_trials() {
    Statement stage = connection_.prepare(
        "INSERT INTO new_runs SELECT ?1, ?2, ?3, count(*) FROM trials WHERE (problem, run) = (?2, ?3)");
    std::int64_t offered = 0;
    for (const auto& [key, count] : trials_) {
      with(stage, key.first, key.second, id_of_run(key.first)).step();
      offered += count;
    }
    connection_.execute(
        fmt::format("INSERT INTO trials (run, problem, {0}, stage, outcome, seconds, spread, detail, ended)"
                    " SELECT ours, t.problem, {0}, stage, outcome, seconds, spread, '', ended"
                    " FROM new_trials AS t CROSS JOIN new_runs AS r ON (theirs, r.problem) = (run, t.problem) WHERE "
                    "place >= had ORDER BY t.rowid",
                    choice_columns)
            .c_str());
    const std::int64_t added = connection_.prepare("SELECT changes()").integer();
    if (added > 0) tally_[{"trial", Fate::added, ""}] += added;
    if (offered > added) tally_[{"trial", Fate::kept, "the database has them already"}] += offered - added;
  }

  void merge_winners() {
    const std::string columns = fmt::format("{}, {}", choice_columns, timing_columns);
    const std::string given = fmt::format("SELECT {} FROM new_winners WHERE rowid = ?3", columns);
    const auto prepare = [&](std::string_view sql) {
      return connection_.prepare(fmt::format(fmt::runtime(sql), fmt::arg("columns", columns), fmt::arg("given", given),
                                             fmt::arg("here", "(device, problem) = (?1, ?2)")));
    };
    Statement forget = prepare("DELETE FROM candidates WHERE {here} AND ({columns}) IS ({given}) AND is_known != ?4");
    Statement offer = prepare(
        "INSERT INTO candidates SELECT ?1, ?2, *, ?4 FROM ({given})"
        " WHERE NOT EXISTS (SELECT 1 FROM candidates WHERE {here} AND ({columns}) IS ({given}))");
    Statement holder = prepare("SELECT origin, ({columns}) IS ({given}) FROM winners WHERE {here}");
    // Every column takes part in the order, so that no tie is left to the order of the imports.
    Statement crown = prepare(
        "INSERT OR REPLACE INTO winners (device, problem, origin, {columns}) SELECT ?1, ?2, 'imported', * FROM"
        " (SELECT {columns} FROM candidates WHERE {here} ORDER BY is_known DESC, seconds, {columns} LIMIT 1)"
        " WHERE ({columns}) IS NOT (SELECT {columns} FROM winners WHERE {here}) RETURNING 1");
    for (Statement rows = connection_.prepare("SELECT rowid, device, problem, is_known FROM new_winners");
         rows.step();) {
      Id row = 0;
      Id device = 0;
      Id problem = 0;
      std::int64_t is_known = 0;
      rows.read(row, device, problem, is_known);
      device = id_of_device(device);
      with(forget, device, problem, row, is_known).step();
      with(offer, device, problem, row, is_known).step();

      std::string origin;
      std::int64_t is_same = 0;
      if (with(holder, device, problem, row).step()) holder.read(origin, is_same);
      holder.reset();
      const bool has_changed = origin != "tuned" && with(crown, device, problem).step();
      crown.reset();
      ++tally_[heading_for(origin, is_same != 0, has_changed, is_known != 0)];
    }
  }

  // Of two imports, the one that gained more stays. All else takes part in the order, so that no tie is left.
  void merge_portfolios() {
    if (portfolios_.empty()) return;
    const auto order = [](const PortfolioRow& p) { return std::tie(p.gain, p.lowest_gain, p.test_shapes, p.members); };
    auto stored = read_portfolios(connection_);
    for (const auto& [their_device, given] : portfolios_) {
      const std::pair key(id_of_device(their_device), id_of_problem(given.family));
      PortfolioRow& holder = stored[key];
      if (holder.origin == "tuned") {
        ++tally_[{"portfolio", Fate::kept, "they were measured here"}];
      } else if (!holder.origin.empty() && order(given) <= order(holder)) {
        ++tally_[{"portfolio", Fate::kept,
                  order(given) == order(holder) ? "the database has them already" : "the earlier import gains more"}];
      } else {
        ++tally_[holder.origin.empty() ? Heading{"portfolio", Fate::added, ""}
                                       : Heading{"portfolio", Fate::replaced, "the earlier import gains less"}];
        write_portfolio(connection_, key.first, key.second, holder = given);
      }
    }
  }

  static Heading heading_for(const std::string& old_origin, bool was_same, bool has_changed, bool is_known) {
    if (old_origin.empty())
      return {"winner", Fate::added, is_known ? "" : "for a release that knows their kernel or problem"};
    if (has_changed) return {"winner", Fate::replaced, "the earlier import is slower, or cannot run"};
    if (old_origin == "tuned")
      return {"winner", Fate::kept, "they were measured here; the next tune tries the imported ones"};
    return {"winner", Fate::kept,
            was_same ? "the database has them already" : "the earlier import is faster, or can run"};
  }

  Connection& connection_;
  const Appraise& appraise_;
  Tally& tally_;
  Statement stage_winner_;
  Statement stage_trial_;
  std::map<Id, DeviceRow> devices_;
  std::map<Id, Id> device_ids_;
  std::map<Id, Run> runs_;
  std::map<ProblemRow, Id> problems_;
  std::map<std::pair<Id, Id>, std::int64_t> trials_;     // How many, by their run and our problem.
  std::vector<std::pair<Id, PortfolioRow>> portfolios_;  // With their device.
  size_t winners_ = 0;
};

}  // namespace

Tally merge(Connection& connection, const std::vector<Source>& sources, const Appraise& appraise, bool is_dry_run) {
  Tally tally;
  const auto work = [&] {
    make_schema_current(connection);
    Merger::make_tables(connection);
    for (const Source& source : sources) {
      Merger merger(connection, appraise, tally);
      source(merger);
      merger.finish();
    }
  };
  connection.transaction(work, !is_dry_run);
  return tally;
}

// A file that has been made can never be removed again, as another process may have opened it. So a new one is made
// only after a rehearsal.
Tally merge(const std::filesystem::path& database, const std::vector<Source>& sources, const Appraise& appraise,
            bool is_dry_run, const KeepWaiting& keep_waiting) {
  std::error_code ignored;
  if (!std::filesystem::exists(database, ignored)) {
    Connection scratch({}, Connection::Access::scratch);
    Tally tally = merge(scratch, sources, appraise, true);
    if (is_dry_run) return tally;
  }
  Connection connection(database, Connection::Access::write, keep_waiting);
  return merge(connection, sources, appraise, is_dry_run);
}

}  // namespace tilefit::db
