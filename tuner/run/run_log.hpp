// A run's dealings with the database: what earlier runs found, and what this one adds.
#pragma once

#include "dispatch/select/catalog.hpp"
#include "tuner/run/task.hpp"

namespace tilefit {

class RunLog {
 public:
  RunLog(const DeviceInfo& device, const TuneSettings& settings);

  const Ceilings& ceilings() const { return ceilings_; }  // As they were stored when the run began.
  void set_ceilings(const Ceilings& ceilings) { result_store_.set_ceilings(device_row_, ceilings); }

  // Gives the task its incumbent and its finished trials, and offers it what did well on stale sources, on other
  // devices, and on neighbouring problems.
  void recall(Task& task);

  // Both tell the task too.
  bool has_winner(const Problem& problem) const { return incumbents_.contains(problem); }

  void add_trial(Task& task, const Choice& choice, const Outcome& outcome, const char* stage = "screen");
  void promote(Task& task, const Champion& winner, const std::vector<std::pair<Choice, Outcome>>& final_round);

 private:
  void offer_libraries(Task& task, const std::vector<db::TrialRow>& trials) const;
  std::optional<Choice> usable(const db::ChoiceRow& row, const Problem& problem) const;

  const DeviceInfo& device_;
  const TuneSettings& settings_;
  db::DeviceRow device_row_;
  ResultStore& result_store_;
  db::Id run_ = 0;
  Ceilings ceilings_;
  Catalog catalog_;
  std::unordered_map<Problem, const db::WinnerRow*, ProblemHash> incumbents_;
};

}  // namespace tilefit
