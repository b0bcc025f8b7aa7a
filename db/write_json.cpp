#include "db/write_json.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "db/exchange.hpp"
#include "db/rows.hpp"

namespace tilefit::db {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view problem_order = "op, type, math, batch, n, m, k, attributes";

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

// An object's text without its braces. A driver may give a name that is not UTF-8.
std::string members(const Json& object) {
  const std::string text = object.dump(-1, ' ', false, Json::error_handler_t::replace);
  return text.substr(1, text.size() - 2);
}

std::string members_of(const ProblemRow& p) {
  return members({{"op", p.op},
                  {"type", p.type},
                  {"math", p.math},
                  {"m", p.m},
                  {"n", p.n},
                  {"k", p.k},
                  {"batch", p.batch},
                  {"attributes", p.attributes}});
}

std::string members_of(const ChoiceRow& c) {
  return fmt::format(R"({},"config":{},"children":{},{})", members(Json::object({{"kernel", c.kernel}})), c.config,
                     c.children, members(Json::object({{"source_hash", c.source_hash}})));
}

std::string members(const ProblemRow& p, const ChoiceRow& c) { return members_of(p) + ',' + members_of(c); }

// An array with an object for each row, whose members `write` gives.
void write_array(std::ostream& out, Statement rows, int indent, const std::function<void(Statement&)>& write) {
  out << '[';
  bool is_empty = true;
  for (; rows.step(); is_empty = false) {
    out << (is_empty ? "\n" : ",\n") << std::string(indent, ' ') << '{';
    write(rows);
    out << '}';
  }
  out << (is_empty ? "" : "\n" + std::string(indent - 1, ' ')) << ']';
}

void write_winners(Connection& connection, Id device, std::ostream& out) {
  const std::string sql =
      fmt::format("SELECT {}, {}, {} FROM winners JOIN problems ON problems.id = problem WHERE device = ? ORDER BY {}",
                  problem_key, choice_columns, timing_columns, problem_order);
  write_array(out, query(connection, sql, device), 2, [&](Statement& row) {
    WinnerRow w;
    read_row(row, w.problem);
    read_row(row, w);
    const Json library{{"name", w.library.name}, {"seconds", w.library.seconds}, {"spread", w.library.spread}};
    out << members(w.problem, w.choice) << ','
        << members({{"seconds", w.seconds},
                    {"spread", w.spread},
                    {"default_seconds", or_null(w.default_seconds)},
                    {"library", w.library ? library : Json()}});
  });
}

void write_portfolios(Connection& connection, Id device, std::ostream& out) {
  const std::string sql = fmt::format(
      "SELECT problem, {}, gain, lowest_gain, test_shapes FROM portfolios JOIN problems ON problems.id = problem"
      " WHERE device = ? ORDER BY {}",
      problem_key, problem_order);
  const std::string members_sql =
      fmt::format("SELECT {}, weights FROM members WHERE (device, problem) = (?, ?) ORDER BY place", choice_columns);
  write_array(out, query(connection, sql, device), 2, [&](Statement& row) {
    Id problem = 0;
    PortfolioRow p;
    row.read(problem);
    read_row(row, p.family);
    row.read(p.gain, p.lowest_gain, p.test_shapes);
    out << members_of(p.family) << ','
        << members({{"gain", p.gain}, {"lowest_gain", p.lowest_gain}, {"test_shapes", p.test_shapes}})
        << R"(,"members":)";
    write_array(out, query(connection, members_sql, device, problem), 3, [&](Statement& member_row) {
      MemberRow member;
      read_row(member_row, member.choice);
      member_row.read(member.weights);
      out << members_of(member.choice) << R"(,"weights":)" << member.weights;
    });
  });
}

void write_trials(Connection& connection, Id run, std::ostream& out) {
  const std::string sql = fmt::format(
      "SELECT {}, {}, stage, outcome, seconds, spread, ended FROM problems CROSS JOIN trials ON problems.id = problem "
      "WHERE run = ? ORDER BY {}, trials.id",
      problem_key, choice_columns, problem_order);
  write_array(out, query(connection, sql, run), 3, [&](Statement& row) {
    ProblemRow problem;
    TrialRow t;
    std::string ended;
    read_row(row, problem);
    read_row(row, t.choice);
    row.read(t.stage, t.outcome, t.seconds, t.spread, ended);
    out << members(problem, t.choice) << ','
        << members({{"stage", t.stage},
                    {"outcome", t.outcome},
                    {"seconds", or_null(t.seconds)},
                    {"spread", or_null(t.spread)},
                    {"ended", ended}});
  });
}

void write_runs(Connection& connection, Id device, std::ostream& out) {
  const char* sql =
      "SELECT id, started, version, strategy, seed, budget_seconds FROM runs WHERE device = ? ORDER BY started, "
      "version, strategy, seed";
  write_array(out, query(connection, sql, device), 2, [&](Statement& row) {
    Id id = 0;
    RunRow r;
    std::string started;
    row.read(id, started, r.version, r.strategy, r.seed, r.budget_seconds);
    out << members({{"started", started},
                    {"version", r.version},
                    {"strategy", r.strategy},
                    {"seed", r.seed},
                    {"budget_seconds", or_null(r.budget_seconds)}})
        << R"(,"trials":)";
    write_trials(connection, id, out);
  });
}

}  // namespace

void write_json(Connection& connection, std::ostream& out) {
  out << fmt::format(R"({{"format":"tilefit","version":{},"devices":)", exchange_version);
  write_array(out, connection.prepare(fmt::format("SELECT id, {0}, name FROM devices ORDER BY {0}", device_key)), 1,
              [&](Statement& row) {
                Id id = 0;
                DeviceRow d;
                row.read(id);
                read_row(row, d);
                out << members({{"name", d.name},
                                {"vendor", d.vendor},
                                {"model", d.model},
                                {"architecture", d.architecture},
                                {"compute_units", d.compute_units},
                                {"backend", d.backend},
                                {"driver", d.driver},
                                {"compiler", d.compiler}})
                    << R"(,"winners":)";
                write_winners(connection, id, out);
                out << R"(,"portfolios":)";
                write_portfolios(connection, id, out);
                out << R"(,"runs":)";
                write_runs(connection, id, out);
              });
  out << "}\n";
}

}  // namespace tilefit::db
