#include "tuner/run/schedule.hpp"

#include "base/error.hpp"
#include "db/connection.hpp"
#include "tuner/run/schedule_by_calls.hpp"
#include "tuner/run/schedule_in_turns.hpp"
#include "tuner/verify/matrix_functions.hpp"

namespace tilefit {
namespace {

// Portfolios serve every shape, so they get most of a run that has other problems too.
constexpr double portfolios_share = 0.9;

}  // namespace

TuneReport tune_device(const DeviceInfo& found, const TuneSettings& settings, const Budget& budget, int lanes) {
  DeviceInfo device = found;
  TuneReport report;
  Tasks tasks;
  Workload workload;
  ProblemSet minor_rows;
  try {
    device = with_working_matrix_functions(found, settings, budget);
    for (const Problem& family : settings.families(device)) report.portfolios.push_back({device, family});
    DeviceRun run(device, settings, budget, tasks);
    const bool has_started = run.start(lanes);
    workload = merged(settings.workload(device, run.ceilings()));
    if (has_started) {
      run.tune_portfolios(report.portfolios,
                          budget.end() - (workload.empty() ? 0 : budget.left() * (1 - portfolios_share)));
      if (settings.follows_calls) {
        minor_rows = follow_calls(run, workload);
      } else {
        take_turns(run, workload);
      }
    }
  } catch (const Abandoned&) {
    // All that was finished is stored.
  } catch (const db::Error& error) {
    report.failures.push_back(
        fmt::format("{}: the database {} failed: {}", device.id, settings.database.string(), error.what()));
  } catch (const std::exception& error) {
    report.failures.push_back(fmt::format("{}: {}", device.id, error.what()));
  }
  for (const WeightedProblem& wanted : workload) {
    TuneResult& result =
        report.results.emplace_back(TuneResult{.device = device, .problem = wanted.problem, .calls = wanted.calls});
    if (minor_rows.contains(wanted.problem)) result.exemption = Exemption::minor;
    const Task* task = tasks.find(wanted.problem);
    if (task == nullptr || task->calls == 0) continue;
    result.trials = task->trials;
    result.winner = task->winner;
    result.failure = task->failure;
    result.exemption = task->exemption;
    result.predicted_seconds = task->predicted_seconds;
  }
  return report;
}

}  // namespace tilefit
