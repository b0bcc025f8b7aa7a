// Times work on a queue.
#pragma once

#include <functional>

#include "device/device.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit {

class Stopwatch {
 public:
  static Stopwatch by_host_clock(Queue& queue, Clock clock = now) { return {queue, false, clock}; }

  // By the device's clock, which leaves the host's delays out, if that agrees with the host's on `probe`: work that
  // keeps the device busy when it is repeated. Some drivers read zero, or count in another unit than they say.
  static Stopwatch by_best_clock(Queue& queue, const std::function<void()>& probe, Clock host_clock = now);

  // `delay` keeps the queue busy for so many seconds.
  Stopwatch behind(std::function<void(double)> delay) const {
    Stopwatch delayed = *this;
    delayed.delay_ = std::move(delay);
    return delayed;
  }

  // Earlier work on the queue is not counted. If there is a delay, the work starts once the host has had `head_start`
  // seconds to enqueue it.
  double time(const std::function<void()>& work, double head_start = 0) const;

  bool has_delay() const { return static_cast<bool>(delay_); }
  bool uses_device_clock() const { return uses_device_clock_; }

 private:
  Stopwatch(Queue& queue, bool uses_device_clock, Clock host_clock)
      : queue_(&queue), uses_device_clock_(uses_device_clock), host_clock_(host_clock) {}

  Queue* queue_;
  bool uses_device_clock_;
  Clock host_clock_;
  std::function<void(double)> delay_;
};

// Gives seconds per call. Short calls are repeated within a sample, so that the clock's own cost does not show.
class Sampler {
 public:
  // `reset`, if there is one, runs before each call and is not timed.
  Sampler(Stopwatch stopwatch, std::function<void()> call, std::function<void()> reset, double least_sample_seconds);

  double operator()();

 private:
  double sample(int calls);
  double time(int calls);

  Stopwatch stopwatch_;
  std::function<void()> call_;
  std::function<void()> reset_;
  double least_sample_seconds_;
  int calls_ = 0;
  double host_seconds_ = never;  // The least that enqueuing a call has taken.
};

}  // namespace tilefit
