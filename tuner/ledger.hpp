// A run's dealings with the database: what earlier runs found, and what this one adds.
#pragma once

#include "db/store.hpp"
#include "dispatch/catalog.hpp"
#include "tuner/task.hpp"

namespace tilefit {

class Ledger {
 public:
  Ledger(const DeviceInfo& device, const TuneSettings& settings);

  Ceilings ceilings() { return store_.ceilings(device_row_); }
  void set_ceilings(const Ceilings& ceilings) { store_.set_ceilings(device_row_, ceilings); }

  // Gives the task its incumbent and its finished trials, and offers it what did well on stale sources, on other
  // devices, and on neighbouring problems.
  void recall(Task& task);

  // Both tell the task too.
  void add_trial(Task& task, const Choice& choice, const Outcome& outcome, const char* stage = "screen");
  void promote(Task& task, const Champion& winner, const std::vector<std::pair<Choice, Outcome>>& final_round);

 private:
  void offer_libraries(Task& task, const std::vector<db::TrialRow>& trials) const;
  std::optional<Choice> usable(const db::ChoiceRow& row, const Problem& problem) const;

  const DeviceInfo& device_;
  const TuneSettings& settings_;
  db::DeviceRow device_row_;
  db::Store store_;
  db::Id run_;
  Catalog catalog_;
};

}  // namespace tilefit
