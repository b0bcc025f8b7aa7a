#include "tuner/measure/stopwatch.hpp"

#include <algorithm>
#include <cmath>

namespace tilefit {
namespace {

struct Reading {
  double host;
  double device;  // 0 if it has none.
};

Reading read_both(Queue& queue, Clock host_clock, const std::function<void()>& work,
                  const std::function<void()>& before = {}) {
  queue.finish();
  const double start = host_clock();
  if (before) before();
  const double device = queue.time_on_device(work).value_or(0);
  return {host_clock() - start, device};
}

bool is_possible(Reading reading) { return reading.device > 0 && reading.device <= 1.05 * reading.host; }

}  // namespace

Stopwatch Stopwatch::by_best_clock(Queue& queue, const std::function<void()>& probe, Clock host_clock) {
  constexpr double long_enough = 3e-3;
  int repeats = 1;
  // A busy host can only make the device's share look smaller, so one good reading settles it.
  for (int disagreements = 0; disagreements < 4 && repeats < 100000;) {
    const Reading reading = read_both(queue, host_clock, [&] {
      for (int i = 0; i < repeats; ++i) probe();
    });
    if (reading.host < long_enough) {
      repeats *= 4;
    } else if (is_possible(reading) && reading.device > 0.7 * reading.host) {
      return {queue, true, host_clock};
    } else {
      ++disagreements;
    }
  }
  return {queue, false, host_clock};
}

double Stopwatch::time(const std::function<void()>& work, double head_start) const {
  if (uses_device_clock_) {
    const Reading reading = read_both(*queue_, host_clock_, work, [&] {
      if (delay_ && head_start > 0) delay_(head_start);
    });
    return is_possible(reading) ? reading.device : reading.host;
  }
  queue_->finish();
  const double start = host_clock_();
  work();
  queue_->finish();
  return host_clock_() - start;
}

Sampler::Sampler(Stopwatch stopwatch, std::function<void()> call, std::function<void()> reset,
                 double least_sample_seconds)
    : stopwatch_(std::move(stopwatch)),
      call_(std::move(call)),
      reset_(std::move(reset)),
      least_sample_seconds_(least_sample_seconds) {}

double Sampler::operator()() {
  if (calls_ == 0) {
    if (stopwatch_.has_delay()) sample(1);  // Tells what a call costs the host.
    const double first = sample(1);
    // A driver's queue holds only so many launches.
    const double most = reset_ ? 8 : stopwatch_.has_delay() ? 128 : 1000;
    calls_ = static_cast<int>(std::clamp(std::ceil(least_sample_seconds_ / first), 1.0, most));
    if (calls_ == 1) return first;
  }
  return sample(calls_);
}

double Sampler::sample(int calls) {
  if (!reset_) return time(calls) / calls;
  double total = 0;
  for (int i = 0; i < calls; ++i) {
    reset_();
    total += time(1);
  }
  return total / calls;
}

double Sampler::time(int calls) {
  const double head_start = host_seconds_ == never ? 0 : std::min(20e-6 + 1.5 * host_seconds_ * calls, 10e-3);
  return stopwatch_.time(
      [&] {
        const double start = now();
        for (int i = 0; i < calls; ++i) call_();
        host_seconds_ = std::min(host_seconds_, (now() - start) / calls);
      },
      head_start);
}

}  // namespace tilefit
