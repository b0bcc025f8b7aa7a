// A run's dealings with the database: what earlier runs found, and what this one adds.
#pragma once

#include "dispatch/select/selector.hpp"
#include "kernels/core/portfolio.hpp"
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

  bool has_winner(const Problem& problem) const { return incumbents_.contains(problem); }

  // Both tell the task too.
  void add_trial(Task& task, const Choice& choice, const Outcome& outcome, const char* stage = "screen");
  void promote(Task& task, const Champion& winner, const std::vector<std::pair<Choice, Outcome>>& final_round);

  db::Id run() const { return run_; }
  const Catalog& catalog() const { return catalog_; }

  // Whether the database has one that was made under this driver, in use or not.
  bool has_portfolio(const Problem& family) const;
  // Of all portfolios for the family on this architecture.
  std::vector<Choice> earlier_members(const Problem& family) const;
  std::vector<Choice> failures_on(const Problem& family) const;
  void add_failure(const Problem& family, const Choice& choice, const Outcome& outcome);
  void set_portfolio(const Portfolio& portfolio, const PortfolioResult& result);

 private:
  void offer_libraries(Task& task, const std::vector<db::TrialRow>& trials) const;
  // What the library would try first.
  std::optional<Candidate> served(const Problem& problem) const;
  void store_winner(Task& task, const std::vector<db::TrialRow>& final_round);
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
