// The tuner's entrance: makes portfolios and tunes problems on devices, and stores what it finds as it comes.
#pragma once

#include <atomic>
#include <functional>

#include "db/records.hpp"
#include "tuner/run/budget.hpp"
#include "tuner/run/result_store.hpp"
#include "tuner/run/weighted_problem.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/worker/worker.hpp"

namespace tilefit {

// For one physical device, without a budget. With its grace, a run stays within ten minutes.
constexpr double longest_run_seconds = 540;

// A library must be faster than our best kernel by more than this.
constexpr double library_margin = 1.03;

struct TuneProgress {
  const DeviceInfo& device;
  const Problem& problem;
  int trials;           // Of this problem, in this run.
  double best_seconds;  // `never` before the first measurement.
  double seconds_left;
  bool promoted;           // Whether this reports a final round.
  bool is_family = false;  // Whether the problem stands for its family, whose portfolio is being made.
};

struct TuneSettings {
  Path database;
  std::shared_ptr<ResultStore> result_store;  // If there is one, it stands for the database.
  std::vector<Path> other_databases;          // Their winners are tried early.
  bool builtin = false;                       // Whether the built-in winners are too.
  // Asked once for each device, when its ceilings are known. They are empty if there was no time to measure them.
  std::function<Workload(const DeviceInfo&, const Ceilings&)> workload;
  // Whether its calls are an application's, so that the budget follows their time. Else every problem gets a turn.
  bool follows_calls = false;
  // Those whose portfolios are made, before the workload is tuned.
  std::function<std::vector<Problem>(const DeviceInfo&)> families = [](const DeviceInfo&) {
    return std::vector<Problem>();
  };
  Path cache;  // Where their programs are left for applications.
  double started = now();
  std::optional<double> budget_seconds;  // From `started`. Without one, a run ends when more search stops paying.
  const std::atomic<double>* interrupted_at = nullptr;
  StrategyKind strategy = StrategyKind::model;
  std::uint64_t seed = 0;
  Kernels kernels = Kernels::any;
  bool retry_failures = false;
  bool measures_crossovers = false;  // At the end, and not through the result store.
  int jobs = 0;                      // Processes that compile; 0 suits the machine.
  WorkerSettings worker;
  const Registry* registry = &built_in_variants();
  // Both are called from each device's thread.
  std::function<void(const TuneProgress&)> progress = [](const TuneProgress&) {};
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

struct Champion {
  Choice choice;
  double seconds = 0;
  double spread = 0;
  std::optional<double> default_seconds;  // In the same final round.
  db::LibraryRow library;
  // Of what an application got before this run. It equals `served_seconds` unless the two clearly differ.
  double before_seconds = 0;

  double served_seconds() const { return library ? library.seconds : seconds; }
};

// Why a row of an application's workload needs no trial.
enum class Exemption { none, minor, near_limit };

struct TuneResult {
  DeviceInfo device;
  Problem problem;
  int trials = 0;
  std::optional<Champion> winner;  // From this run's latest final round.
  std::string failure;             // Why there is none; empty if it is exempt, or time ran out.
  double calls = 1;
  Exemption exemption = Exemption::none;
  double predicted_seconds = 0;  // Of the kernel that a cost model gave it before this run; else 0.
};

struct PortfolioResult {
  DeviceInfo device;
  Problem family;
  int trials = 0;
  int members = 0;  // 0 if the run has come to no result.
  double gain = 0;  // These three as in db::PortfolioRow.
  double lowest_gain = 0;
  int test_shapes = 0;
  bool is_new = false;  // Else the earlier portfolio was as good, and these figures are its own.
  bool is_prepared = false;
  std::string failure;  // Empty if only time ran out.
};

struct TuneReport {
  std::vector<PortfolioResult> portfolios;
  std::vector<TuneResult> results;    // By device, then in the workload's order.
  std::vector<std::string> failures;  // Of whole devices.

  void add(TuneReport more);
};

// How many processes compile for the device, while so many other physical devices are tuned too.
int compile_lanes(const DeviceInfo& device, int other_units, const TuneSettings& settings);

// Separate physical devices are tuned at the same time. Throws, before any work, if the database cannot be written.
TuneReport tune(const std::vector<DeviceInfo>& devices, TuneSettings settings);

}  // namespace tilefit
