// Where a run keeps what it finds: a database, which may be another process's.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/files.hpp"
#include "db/connection.hpp"
#include "db/records.hpp"

namespace tilefit {

// What a device's run starts from.
struct RunStart {
  db::Id run = 0;
  std::vector<db::WinnerRow> winners;
  std::vector<db::QuarantineRow> quarantine;
  std::map<std::string, double> ceilings;
  std::vector<db::PortfolioRow> portfolios;
};

// What is stored for one problem; see db::Store.
struct StoredTrials {
  std::vector<db::TrialRow> trials;
  std::vector<db::ChoiceRow> candidates;
  std::vector<db::TrialRow> elsewhere;
};

// Any thread may call it. All throw db::Error.
class ResultStore {
 public:
  virtual ~ResultStore() = default;
  virtual RunStart begin_run(const db::DeviceRow& device, const db::RunRow& run) = 0;
  virtual StoredTrials recall(const db::DeviceRow& device, const db::ProblemRow& problem) = 0;
  virtual void set_ceilings(const db::DeviceRow& device, const std::map<std::string, double>& ceilings) = 0;
  virtual void add_trial(db::Id run, const db::ProblemRow& problem, const db::TrialRow& trial) = 0;
  virtual void promote(db::Id run, const db::WinnerRow& winner, const std::vector<db::TrialRow>& final_round) = 0;
  virtual void set_portfolio(const db::PortfolioRow& portfolio) = 0;
};

// For a writer: warns once, when it has had to wait for a second.
db::KeepWaiting wait_aloud(const Path& database, std::function<void(const std::string&)> warn);

// Throws Fault::device, with the cause and advice.
[[noreturn]] void fail_to_write(const Path& database, std::string_view cause);

// Throws as above if the database cannot be written.
std::shared_ptr<ResultStore> open_result_store(const Path& database, db::KeepWaiting keep_waiting = {});

}  // namespace tilefit
