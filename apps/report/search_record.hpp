// What a device's trials say about its search, gathered one trial at a time.
#pragma once

#include <map>
#include <vector>

#include "db/records.hpp"

namespace tilefit::report {

class SearchRecord {
 public:
  struct Gain {
    double seconds;  // Of tuning.
    double speed;    // Over that of the problem's first trial.
  };

  struct Influence {
    std::int64_t trials = 0;
    // For each parameter, the share of the variation in log time that its value explains beyond chance.
    std::map<std::string, double> shares;
  };

  // Trials come in order.
  void add(const db::ProblemRow& problem, const db::TrialRow& trial, double seconds);

  std::int64_t trials() const { return trials_; }
  double seconds() const { return seconds_; }
  // Each problem's first trial, and those that beat all before them.
  std::map<db::ProblemRow, std::vector<Gain>> gains() const;
  // By kernel. Trials are only compared within a problem, and only where it has enough of them.
  std::map<std::string, Influence> influences() const;
  // Counts by outcome, and by kernel and cause. Causes that differ only in their numbers are one.
  const std::map<std::pair<std::string, std::string>, std::int64_t>& failures() const { return failures_; }

 private:
  // Of log times.
  struct Sum {
    double count = 0;
    double sum = 0;
  };
  struct Spread {
    Sum all;
    double squares = 0;
    std::map<std::string, std::map<std::int64_t, Sum>> by_value;
  };

  std::int64_t trials_ = 0;
  double seconds_ = 0;
  std::map<db::ProblemRow, std::vector<std::pair<double, double>>> records_;  // When, and the trial's time.
  std::map<std::string, std::map<db::ProblemRow, Spread>> spreads_;
  std::map<std::pair<std::string, std::string>, std::int64_t> failures_;
};

}  // namespace tilefit::report
