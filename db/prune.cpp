#include "db/prune.hpp"

#include <fmt/format.h>

#include "db/rows.hpp"
#include "db/schema.hpp"

namespace tilefit::db {
namespace {

constexpr const char* of_device = "device = ?1";
constexpr const char* of_its_runs = "run IN (SELECT id FROM runs WHERE device = ?1)";
constexpr const char* is_no_warning = "outcome NOT IN ('crashed', 'timed_out', 'wrong_answer')";

class DevicePruner {
 public:
  DevicePruner(Connection& connection, const Pruning& pruning, Id id, DeviceRow device)
      : connection_(connection), pruning_(pruning), id_(id), pruned_{std::move(device)} {}

  // Nothing if the device is as it was.
  std::optional<Pruned> run() {
    if (!pruning_.trials && !pruning_.is_stale) {
      remove_device();
      return pruned_;
    }
    const std::string trials = fmt::format("{} AND {}", of_its_runs, is_no_warning);
    if (pruning_.trials) pruned_.trials += remove("trials", trials);
    std::int64_t candidates = 0;
    if (pruning_.is_stale) {
      pruned_.trials += remove_stale("trials", trials);
      pruned_.winners += remove_stale("winners", of_device);
      candidates = remove_stale("candidates", of_device);
      remove_stale_portfolios();
    }
    return pruned_.winners + pruned_.portfolios + pruned_.trials + candidates > 0 ? std::optional(pruned_)
                                                                                  : std::nullopt;
  }

 private:
  std::int64_t remove(const char* table, const std::string& condition) {
    query(connection_, fmt::format("DELETE FROM {} WHERE {}", table, condition), id_).step();
    return connection_.prepare("SELECT changes()").integer();
  }

  void remove_device() {
    pruned_.trials = remove("trials", of_its_runs);
    for (const char* table : {"runs", "ceilings", "candidates", "quarantine", "benchmarks", "members"})
      remove(table, of_device);
    pruned_.winners = remove("winners", of_device);
    pruned_.portfolios = remove("portfolios", of_device);
    remove("devices", "id = ?1");
  }

  // Gets each row's id and problem's id, and whether it is stale.
  void judge(const char* table, const std::string& condition, const std::function<void(Id, Id, bool)>& visit) {
    Statement rows = query(
        connection_,
        fmt::format("SELECT {0}.rowid, problem, {1}, {2} FROM {0} JOIN problems ON problems.id = problem WHERE {3}",
                    table, problem_key, choice_columns, condition),
        id_);
    while (rows.step()) {
      Id row = 0;
      Id problem_id = 0;
      ProblemRow problem;
      ChoiceRow choice;
      rows.read(row, problem_id);
      read_row(rows, problem);
      read_row(rows, choice);
      visit(row, problem_id, pruning_.is_stale(pruned_.device, problem, choice));
    }
  }

  std::int64_t remove_stale(const char* table, const std::string& condition) {
    std::vector<Id> stale;
    judge(table, condition, [&](Id row, Id /*problem*/, bool is_stale) {
      if (is_stale) stale.push_back(row);
    });
    Statement removal = connection_.prepare(fmt::format("DELETE FROM {} WHERE rowid = ?", table));
    for (const Id row : stale) with(removal, row).step();
    return std::ssize(stale);
  }

  void remove_stale_portfolios() {
    std::map<Id, bool> has_fresh_member;
    judge("members", of_device, [&](Id /*row*/, Id problem, bool is_stale) { has_fresh_member[problem] |= !is_stale; });
    for (const auto& [problem, stays] : has_fresh_member) {
      if (stays) continue;
      for (const char* table : {"members", "portfolios"})
        query(connection_, fmt::format("DELETE FROM {} WHERE (device, problem) = (?, ?)", table), id_, problem).step();
      ++pruned_.portfolios;
    }
  }

  Connection& connection_;
  const Pruning& pruning_;
  Id id_;
  Pruned pruned_;
};

std::vector<Pruned> remove_rows(Connection& connection, const Pruning& pruning) {
  make_schema_current(connection);
  std::map<Id, DeviceRow> devices;
  Id id = 0;
  for (Statement rows = connection.prepare(fmt::format("SELECT id, {}, name FROM devices", device_key)); rows.step();) {
    rows.read(id);
    read_row(rows, devices[id]);
  }
  std::vector<Pruned> all;
  for (const auto& [device, row] : devices) {
    if (!pruning.device(row)) continue;
    if (std::optional<Pruned> pruned = DevicePruner(connection, pruning, device, row).run()) all.push_back(*pruned);
  }
  connection.execute(
      "DELETE FROM problems WHERE id NOT IN (SELECT problem FROM trials UNION SELECT problem FROM winners"
      " UNION SELECT problem FROM portfolios UNION SELECT problem FROM candidates"
      " UNION SELECT problem FROM quarantine UNION SELECT problem FROM benchmarks)");
  return all;
}

}  // namespace

std::vector<Pruned> prune(Connection& connection, const Pruning& pruning, bool is_dry_run,
                          const std::function<void(const std::string&)>& keep_copy) {
  std::vector<Pruned> pruned;
  const auto remove = [&] { pruned = remove_rows(connection, pruning); };
  connection.transaction(remove, false);
  if (is_dry_run) return pruned;
  if (!pruned.empty()) {
    connection.transaction([&] {
      if (keep_copy) keep_copy(connection.serialised());
      remove();
    });
  }
  // Also where nothing goes, as an earlier run may have been killed here. Each of some twenty tables and indexes takes
  // a page at least, which in a pruned file is most of it.
  connection.execute("PRAGMA page_size = 1024; VACUUM");
  return pruned;
}

}  // namespace tilefit::db
