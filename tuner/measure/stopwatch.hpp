// Times work on a queue.
#pragma once

#include <functional>

#include "device/device.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit {

// Seconds since any fixed moment.
using Clock = double (*)();

class Stopwatch {
 public:
  static Stopwatch by_host_clock(Queue& queue, Clock clock = now) { return {queue, false, clock}; }

  // By the device's clock, which leaves the host's delays out, if that agrees with the host's on `probe`: work that
  // keeps the device busy when it is repeated. Some drivers read zero, or count in another unit than they say.
  static Stopwatch by_best_clock(Queue& queue, const std::function<void()>& probe, Clock host_clock = now);

  // Earlier work on the queue is not counted.
  double time(const std::function<void()>& work) const;

  bool uses_device_clock() const { return uses_device_clock_; }

 private:
  Stopwatch(Queue& queue, bool uses_device_clock, Clock host_clock)
      : queue_(&queue), uses_device_clock_(uses_device_clock), host_clock_(host_clock) {}

  Queue* queue_;
  bool uses_device_clock_;
  Clock host_clock_;
};

// Gives seconds per call. Short calls are repeated within a sample, so that the clock's own cost does not show.
class Sampler {
 public:
  // `reset`, if there is one, runs before each call and is not timed.
  Sampler(Stopwatch stopwatch, std::function<void()> call, std::function<void()> reset, double least_sample_seconds);

  double operator()();

 private:
  double sample(int calls) const;

  Stopwatch stopwatch_;
  std::function<void()> call_;
  std::function<void()> reset_;
  double least_sample_seconds_;
  int calls_ = 0;
};

}  // namespace tilefit
