#include "tuner/tune.hpp"

#include <map>
#include <thread>

#include "tuner/host/crossover.hpp"
#include "tuner/run/schedule.hpp"

namespace tilefit {

// A GPU's own worker keeps one processor busy. Through OpenCL, each compiling process holds a context in its memory.
int compile_lanes(const DeviceInfo& device, int other_units, const TuneSettings& settings) {
  if (settings.jobs > 0) return settings.jobs;
  const int processors = std::min(usable_processors(), 32);
  if (device.kind == DeviceKind::cpu) return std::max(1, processors / (1 + other_units));
  const int fitting = std::max(2, static_cast<int>(device.memory_bytes >> 31));
  return std::min(fitting, std::max(2, (processors - 1) / std::max(1, other_units)));
}

void TuneReport::add(TuneReport more) {
  std::ranges::move(more.portfolios, std::back_inserter(portfolios));
  std::ranges::move(more.results, std::back_inserter(results));
  std::ranges::move(more.failures, std::back_inserter(failures));
}

TuneReport tune(const std::vector<DeviceInfo>& devices, TuneSettings settings) {
  const std::atomic<double> not_interrupted = never;
  if (settings.interrupted_at == nullptr) settings.interrupted_at = &not_interrupted;
  const std::atomic<double>& interrupted_at = *settings.interrupted_at;
  const double kept_seconds = settings.measures_crossovers ? seconds_for_crossovers(settings.budget_seconds) : 0;
  const double end =
      settings.started + (settings.budget_seconds ? *settings.budget_seconds - kept_seconds : longest_run_seconds);
  if (!settings.result_store) {
    settings.result_store = open_result_store(
        settings.database, [budget = Budget(end, interrupted_at), wait = wait_aloud(settings.database, settings.warn)](
                               double seconds) { return wait(seconds) && !budget.overrun(); });
  }

  std::map<std::string, std::vector<size_t>> units;
  for (size_t i = 0; i < devices.size(); ++i) units[devices[i].unit].push_back(i);
  std::vector<TuneReport> reports(devices.size());

  // Back ends that reach one physical device take turns, and share the budget.
  const auto tune_unit = [&](const std::vector<size_t>& indices) {
    for (size_t turn = 0; turn < indices.size(); ++turn) {
      const DeviceInfo& device = devices[indices[turn]];
      const double share = (end - now()) / static_cast<double>(indices.size() - turn);
      reports[indices[turn]] = tune_device(device, settings, Budget(now() + share, interrupted_at),
                                           compile_lanes(device, static_cast<int>(units.size()) - 1, settings));
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(units.size());
    for (const auto& unit : units) threads.emplace_back(tune_unit, unit.second);
  }

  TuneReport all;
  for (TuneReport& report : reports) all.add(std::move(report));
  if (kept_seconds > 0) measure_crossovers(all, settings, Budget(std::min(now(), end) + kept_seconds, interrupted_at));
  return all;
}

}  // namespace tilefit
