#include "tuner/run/schedule_by_calls.hpp"

#include <span>

#include "tuner/run/sustained_rounds.hpp"

namespace tilefit {
namespace {

// An application's lightest rows get no trial if together they have no more than this share of its time.
constexpr double minor_share = 0.005;
// Nor does a row whose kernel is predicted to reach this share of the roofline.
constexpr double near_limit = 0.9;

// Of one call, where nothing better is known: half the roofline's speed, and what a synchronous launch costs.
double rough_seconds(const DeviceRun& run, const Problem& problem) {
  const std::optional<Roofline> roofline = roofline_of(problem, run.ceilings());
  const double flops = run.device().kind == DeviceKind::cpu ? 1e11 : 1e13;
  return 2 * (roofline ? roofline->seconds : problem.op->flops(problem) / flops) + 30e-6;
}

double expected_seconds(const DeviceRun& run, const Task& task) {
  if (const double best = task.search.best_seconds(); best != never) return best;
  return task.predicted_seconds > 0 ? task.predicted_seconds : rough_seconds(run, task.problem);
}

// What the application could still win here, less so the longer the search has gone without a gain. Before a row is
// measured, that is all of its time.
double stake(const DeviceRun& run, const Task& task) {
  const double to_win = task.search.best_seconds() == never ? expected_seconds(run, task) : seconds_to_win(task);
  return task.calls * to_win / stagnation(task);
}

}  // namespace

// Rows are taken up from the costliest, each when it promises more than another visit to an earlier one.
ProblemSet follow_calls(DeviceRun& run, const Workload& rows) {
  const auto cost = [&](const WeightedProblem& row) { return row.calls * rough_seconds(run, row.problem); };
  std::vector<std::pair<double, size_t>> order;
  for (size_t i = 0; i < rows.size(); ++i) order.emplace_back(cost(rows[i]), i);
  std::ranges::stable_sort(order, std::greater{}, &std::pair<double, size_t>::first);
  std::vector<double> cost_from(rows.size() + 1);
  for (size_t i = rows.size(); i-- > 0;) cost_from[i] = cost_from[i + 1] + order[i].first;

  size_t next = 0;
  const auto is_minor_from = [&](size_t first) {
    double known = cost_from[next] - cost_from[first];
    for (const Task& task : run.tasks()) known += task.failure.empty() ? task.calls * expected_seconds(run, task) : 0;
    return cost_from[first] <= minor_share * known;
  };
  const auto urgency = [&](const Task* task) {
    return stake(run, *task) / (task->seconds_spent + run.shortest_visit(*task));
  };
  SustainedRounds sustained_rounds(run);
  while (run.budget().left() > 0) {
    const std::vector<Task*> open = run.open_tasks();
    Task* top = open.empty() ? nullptr : std::ranges::max(open, {}, urgency);
    const bool is_waiting = std::ranges::any_of(open, [](const Task* task) { return task->seconds_spent == 0; });
    if (next < rows.size() && !is_waiting && !is_minor_from(next) &&
        (top == nullptr || order[next].first / run.compile_seconds() > urgency(top))) {
      Task& task = run.add(rows[order[next++].second]);
      if (task.predicted_seconds > 0 && task.roofline_seconds >= near_limit * task.predicted_seconds)
        task.exemption = Exemption::near_limit;
      sustained_rounds.keep_time();
      continue;
    }
    if (top == nullptr || (top->seconds_spent > 0 && run.budget().left() <= 1)) break;
    double stakes = is_minor_from(next) ? 0 : cost_from[next];
    for (const Task* task : open) stakes += stake(run, *task);
    // Half of its share, as the stakes change with what is found.
    const double share = stake(run, *top) / stakes;
    const double seconds = std::max(run.shortest_visit(*top), run.budget().left() * (share < 1 ? share / 2 : 1));
    const bool is_last = run.budget().left() < 1.5 * seconds;
    run.visit(*top, is_last ? run.budget().left() : seconds, nullptr, is_last);
  }
  const auto is_major = [&](const std::pair<double, size_t>& row) { return !is_minor_from(&row - order.data()); };
  const auto left_over = std::span(order).subspan(next);
  ProblemSet minor;
  for (auto row = std::ranges::partition_point(left_over, is_major); row != left_over.end(); ++row)
    minor.insert(rows[row->second].problem);
  sustained_rounds.hold();
  return minor;
}

}  // namespace tilefit
