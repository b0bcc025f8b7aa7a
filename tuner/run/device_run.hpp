// One device's tasks, and the visits that work on them. A schedule says which task is visited, and for how long.
#pragma once

#include "tuner/run/pipeline.hpp"

namespace tilefit {

// What tuning could still take off one call of a measured task. Even at the roofline there is a little.
inline double seconds_to_win(const Task& task) {
  const double best = task.search.best_seconds();
  return std::max(best - task.roofline_seconds, 0.05 * best);
}

// From 1, and more the longer the search has gone without a gain.
inline double stagnation(const Task& task) { return 1 + task.search.trials_since_gain() / 40.0; }

class DeviceRun {
 public:
  DeviceRun(const DeviceInfo& device, const TuneSettings& settings, const Budget& budget, Tasks& tasks)
      : device_(device),
        settings_(settings),
        budget_(budget),
        tasks_(tasks),
        log_(device, settings),
        evaluator_(device, settings, budget_, log_, exchange_.path()) {}

  // Starts the workers and finds the ceilings. False if the run ended before any work could be done.
  bool start(int lanes);
  void tune_portfolios(std::vector<PortfolioResult>& portfolios, double end);

  // With the tasks of the products that it hands on.
  Task& add(const WeightedProblem& wanted);
  // Whether it is of the workload, and can still be worked on.
  bool is_open(const Task& task) const;
  std::vector<Task*> open_tasks() const;

  // Only the products that a task's winner hands on are tuned, and then the task over their winners.
  void visit(Task& task, double seconds, Task* next, bool is_last);
  double shortest_visit(const Task& task) const;

  const DeviceInfo& device() const { return device_; }
  const Budget& budget() const { return budget_; }
  Budget& budget() { return budget_; }
  Evaluator& evaluator() { return evaluator_; }
  const Ceilings& ceilings() const { return ceilings_; }
  Tasks& tasks() const { return tasks_; }
  bool has_winner(const Problem& problem) const { return log_.has_winner(problem); }
  double compile_seconds() const { return pipeline_->compile_seconds(); }

  // Of a visit, what the products that a problem hands on get together.
  static constexpr double children_share = 0.5;

 private:
  void work_on(const Visit& visit);
  void try_children(Task& task);

  const DeviceInfo& device_;
  const TuneSettings& settings_;
  Budget budget_;
  Tasks& tasks_;
  Ceilings ceilings_;
  TemporaryFolder exchange_;
  RunLog log_;
  Evaluator evaluator_;
  std::optional<CompilePool> pool_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace tilefit
