#include "tuner/run/result_store.hpp"

#include <mutex>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "db/store.hpp"

namespace tilefit {
namespace {

constexpr std::int64_t most_candidates = 4;
constexpr std::int64_t best_of_each_device = 2;

class LocalResultStore final : public ResultStore {
 public:
  LocalResultStore(const Path& database, db::KeepWaiting keep_waiting)
      : store_(db::Store::open_for_writing(database, std::move(keep_waiting))) {}

  RunStart begin_run(const db::DeviceRow& device, const db::RunRow& run) override {
    const std::scoped_lock lock(mutex_);
    return {store_.begin_run(device, run), store_.winners(), store_.quarantined(), store_.ceilings(device),
            store_.portfolios()};
  }

  StoredTrials recall(const db::DeviceRow& device, const db::ProblemRow& problem) override {
    const std::scoped_lock lock(mutex_);
    return {store_.trials(device, problem), store_.candidates(device, problem, most_candidates),
            store_.best_trials_elsewhere(device, problem, best_of_each_device)};
  }

  void set_ceilings(const db::DeviceRow& device, const std::map<std::string, double>& ceilings) override {
    const std::scoped_lock lock(mutex_);
    store_.set_ceilings(device, ceilings);
  }

  void add_trial(db::Id run, const db::ProblemRow& problem, const db::TrialRow& trial) override {
    const std::scoped_lock lock(mutex_);
    store_.add_trial(run, problem, trial);
  }

  void promote(db::Id run, const db::WinnerRow& winner, const std::vector<db::TrialRow>& final_round) override {
    const std::scoped_lock lock(mutex_);
    store_.promote(run, winner, final_round);
  }

  void set_portfolio(const db::PortfolioRow& portfolio) override {
    const std::scoped_lock lock(mutex_);
    store_.set_portfolio(portfolio);
  }

 private:
  std::mutex mutex_;
  db::Store store_;
};

}  // namespace

db::KeepWaiting wait_aloud(const Path& database, std::function<void(const std::string&)> warn) {
  return [database, warn = std::move(warn), has_said = false](double seconds) mutable {
    if (seconds > 1 && !std::exchange(has_said, true))
      warn(fmt::format("waiting for another process, which has locked {}", database.string()));
    return true;
  };
}

void fail_to_write(const Path& database, std::string_view cause) {
  fail(Fault::device, "cannot write the database {}: {}; name another with --db or TILEFIT_DB",
       printable(database.string()), printable(cause));
}

std::shared_ptr<ResultStore> open_result_store(const Path& database, db::KeepWaiting keep_waiting) try {
  return std::make_shared<LocalResultStore>(database, std::move(keep_waiting));
} catch (const db::Error& error) {
  fail_to_write(database, error.what());
}

}  // namespace tilefit
