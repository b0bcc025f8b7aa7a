#include "apps/bench/side_by_side.hpp"

#include <cmath>
#include <map>

#include "apps/output/text_output.hpp"
#include "tuner/measure/stopwatch.hpp"
#include "tuner/run/budget.hpp"
#include "tuner/run/timing_lock.hpp"

namespace tilefit {
namespace {

constexpr int rounds = 11;
// A contender that has used this much time sits out all rounds after the third.
constexpr double most_seconds = 5;
// So does a peer's way whose best time is this far behind that of another of its ways.
constexpr double hopeless_ratio = 1.15;

std::function<double()> runner_for(const Contender& contender, bool in_place, bool on_cpu, const DeviceTiming* timing) {
  const std::function<void()> reset = in_place ? contender.reset : nullptr;
  std::function<void()> call = contender.call;
  if (timing != nullptr && timing->next_operands)
    call = [&contender, timing] { contender.call_on(timing->next_operands()); };
  Sampler sampler(timing != nullptr ? timing->stopwatch : Stopwatch::by_host_clock(*contender.queue), call, reset,
                  on_cpu ? 0.1 : 0.01);
  return [&contender, sampler, reset, on_cpu, taken = 0, spent = 0.0, last = 0.0]() mutable -> double {
    if (++taken > 3 && spent > most_seconds) return NAN;
    const double start = now();
    // Untimed calls take the change of context, and bring the operands back into the caches. On a CPU they also
    // outlast the previous contender's idle threads, which spin before they sleep. A long call is its own warm-up.
    while (last < 0.5) {
      if (reset) reset();
      contender.call();
      contender.queue->finish();
      if (!on_cpu || now() - start > 0.1) break;
    }
    last = sampler();
    spent += now() - start;
    return last;
  };
}

// `rivals` is the least time of the right ones among the contenders of this name.
std::function<double()> while_hopeful(std::function<double()> runner, bool is_right, double& rivals) {
  return [runner = std::move(runner), is_right, &rivals, taken = 0, least = never]() mutable -> double {
    if (++taken > 3 && least > hopeless_ratio * rivals) return NAN;
    const double seconds = runner();
    if (seconds < least) least = seconds;
    if (is_right && least < rivals) rivals = least;
    return seconds;
  };
}

}  // namespace

Contender contender_on(Fixture& fixture, std::string name, Queue& queue,
                       const std::function<void(const Operands&)>& call) {
  return {std::move(name),
          &queue,
          [call, x = fixture.operands()] { call(x); },
          [&] { fixture.reset_output(); },
          [&] { return fixture.error(); },
          call};
}

Contender contender_on(Fixture& fixture, std::string name, Queue& queue, Device& device,
                       const std::shared_ptr<Plan>& plan) {
  const Buffer workspace = device.allocate(plan->workspace_bytes());
  return contender_on(fixture, std::move(name), queue,
                      [&queue, plan, workspace](const Operands& x) { plan->enqueue(queue, x.with(workspace.get())); });
}

std::vector<BenchResult> time_side_by_side(const std::vector<Contender>& contenders, bool in_place,
                                           const DeviceInfo& device, const std::optional<DeviceTiming>& timing) {
  const bool is_on_device =
      timing && std::ranges::all_of(contenders, [](const Contender& one) { return static_cast<bool>(one.call_on); });
  std::vector<BenchResult> results(contenders.size());
  std::vector<BenchResult*> running;
  std::map<std::string, double> least_by_name;
  std::vector<std::function<double()>> runners;
  for (size_t i = 0; i < contenders.size(); ++i) {
    try {
      contenders[i].reset();
      contenders[i].call();
      results[i].error = contenders[i].error();
      running.push_back(&results[i]);
      runners.push_back(while_hopeful(
          runner_for(contenders[i], in_place, device.kind == DeviceKind::cpu, is_on_device ? &*timing : nullptr),
          results[i].error <= error_limit, least_by_name.try_emplace(contenders[i].name, never).first->second));
    } catch (const std::runtime_error& error) {
      results[i].failure = error.what();
    }
  }

  const TimingLock lock = TimingLock::for_measuring(device, warn);
  std::vector<Samples> samples = race(runners, {rounds, rounds});
  for (size_t i = 0; i < running.size(); ++i) {
    std::erase_if(samples[i], [](double sample) { return std::isnan(sample); });
    running[i]->time = summarise(samples[i]);
  }
  return results;
}

}  // namespace tilefit
