// What rank 0 does for all ranks, itself included: it keeps the database, settles the workloads and collects the
// results.
#pragma once

#include <condition_variable>
#include <mutex>

#include "tuner/tune.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilefit {

class Coordinator {
 public:
  explicit Coordinator(std::shared_ptr<ResultStore> result_store) : result_store_(std::move(result_store)) {}

  // Any thread may call it.
  Message answer(const Message& request);
  // Waits until so many ranks have handed theirs in.
  TuneReport report_of(int ranks);

 private:
  Message carry_out(const std::string& verb, const Message& arguments);

  std::shared_ptr<ResultStore> result_store_;
  std::mutex mutex_;
  std::condition_variable handed_in_;
  std::map<std::string, Message> workloads_;
  std::map<int, Message> reports_;
};

// A rank's side of that.
class CoordinatorClient final : public ResultStore {
 public:
  explicit CoordinatorClient(std::function<Message(const Message&)> ask) : ask_(std::move(ask)) {}

  RunStart begin_run(const db::DeviceRow& device, const db::RunRow& run) override;
  StoredTrials recall(const db::DeviceRow& device, const db::ProblemRow& problem) override;
  void set_ceilings(const db::DeviceRow& device, const Ceilings& ceilings) override;
  void add_trial(db::Id run, const db::ProblemRow& problem, const db::TrialRow& trial) override;
  void promote(db::Id run, const db::WinnerRow& winner, const std::vector<db::TrialRow>& final_round) override;
  void set_portfolio(const db::PortfolioRow& portfolio) override;

  // The first that was proposed for this kind of device. A default workload follows from measurements, so two may
  // differ.
  Workload agree_on(const std::string& kind, const Workload& proposed);
  void hand_in(int rank, const TuneReport& report);

 private:
  template <class... Values>
  Message call(const char* verb, const Values&... values);

  std::function<Message(const Message&)> ask_;
};

}  // namespace tilefit
