// The time that a run has left. Moments are seconds on the steady clock.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <limits>

namespace tilefit {

constexpr double never = std::numeric_limits<double>::infinity();

// Seconds since any fixed moment.
using Clock = double (*)();

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Thrown out of a wait that the run has no more time for. What was waited for is not recorded.
struct Abandoned {};

class Budget {
 public:
  // `interrupted_at` stays `never` until the user asks the run to stop.
  Budget(double end, const std::atomic<double>& interrupted_at)
      : end_(end), grace_(std::max(1.5, 0.05 * (end - now()))), interrupted_at_(&interrupted_at) {}

  // Until it is called again, the budget seems to end so much earlier.
  void keep_back(double seconds) { kept_ = seconds; }

  double end() const { return std::min(end_ - kept_, interrupted_at_->load()); }
  double left() const { return end() - now(); }
  bool interrupted() const { return interrupted_at_->load() != never; }

  // Past the end there is a little grace, in which the best so far can still be promoted.
  bool overrun() const { return now() > std::min(end_ + grace_, interrupted_at_->load() + 3); }

 private:
  double end_;
  double grace_;
  double kept_ = 0;
  const std::atomic<double>* interrupted_at_;
};

}  // namespace tilefit
