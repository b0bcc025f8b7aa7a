// Shows how tuning goes, on standard error: as a live bar on a terminal, and as plain lines elsewhere.
#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "tuner/tune.hpp"

namespace tilefit {

// Any thread may call it.
class ProgressDisplay {
 public:
  ProgressDisplay(double started, std::optional<double> budget_seconds);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  void update(const TuneProgress& progress);
  void warning(const std::string& text);

 private:
  void tick();
  void erase_bar() const;

  bool on_terminal_;
  double started_;
  bool has_budget_;
  double end_;
  double last_line_;
  std::string status_ = "starting";
  std::mutex mutex_;
  std::jthread ticker_;
};

}  // namespace tilefit
