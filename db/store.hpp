// A tuning database. Each call is one short transaction. All throw db::Error.
#pragma once

#include <map>
#include <vector>

#include "db/connection.hpp"
#include "db/records.hpp"

namespace tilefit::db {

class Store {
 public:
  static Store open_for_reading(const std::filesystem::path& path);
  // Makes the file and its folder if they are missing.
  static Store open_for_writing(const std::filesystem::path& path, KeepWaiting keep_waiting = {});

  std::vector<WinnerRow> winners();
  std::vector<PortfolioRow> portfolios();
  std::vector<QuarantineRow> quarantined();
  // The best that imports have brought for this model of device.
  std::vector<ChoiceRow> candidates(const DeviceRow& device, const ProblemRow& problem, std::int64_t most);
  std::map<std::string, double> ceilings(const DeviceRow& device);
  std::vector<DeviceCeilings> all_ceilings();

  // The problem's trials that were run here, in the order in which they ended.
  std::vector<TrialRow> trials(const DeviceRow& device, const ProblemRow& problem);
  // The fastest measured trials of the problem on each other device or driver, and from imports.
  std::vector<TrialRow> best_trials_elsewhere(const DeviceRow& device, const ProblemRow& problem, std::int64_t each);
  // All of the device's trials, imported ones too, in order, each with the seconds that its runs had taken by then. A
  // tuner may write meanwhile.
  void visit_trials(const DeviceRow& device,
                    const std::function<void(const ProblemRow&, const TrialRow&, double)>& visit);

  std::vector<BenchmarkRow> benchmarks(const DeviceRow& device);
  // One problem's, with ours first. Its earlier rows are dropped if they compare with another kernel of ours.
  void add_benchmarks(const DeviceRow& device, const std::vector<BenchmarkRow>& sides);

  Id begin_run(const DeviceRow& device, const RunRow& run);
  void add_trial(Id run, const ProblemRow& problem, const TrialRow& trial);
  void set_ceilings(const DeviceRow& device, const std::map<std::string, double>& ceilings);

  // Stores a final round's trials and its winner together.
  void promote(Id run, const WinnerRow& winner, const std::vector<TrialRow>& final_round);

  void set_portfolio(const PortfolioRow& portfolio);

  void quarantine(const QuarantineRow& entry);
  void release(const QuarantineRow& entry);

 private:
  explicit Store(Connection connection);

  void insert_trial(Id run, Id problem, const TrialRow& trial);

  Connection connection_;
  std::int64_t version_;
};

}  // namespace tilefit::db
