#include "tuner/run/schedule_in_turns.hpp"

#include <cmath>
#include <span>

namespace tilefit {
namespace {

// The first pass visits every problem within this share of the budget. The rest goes where time can be won.
constexpr double first_pass_share = 0.6;
// Making a task takes milliseconds, so those of a long workload are made as the first pass gets to them.
constexpr size_t tasks_made_at_once = 128;

// Before anything is measured. It grows slowly, as every problem needs some trials whatever its size.
double first_weight(const DeviceRun& run, const WeightedProblem& wanted) {
  const std::optional<Roofline> roofline = roofline_of(wanted.problem, run.ceilings());
  const double seconds = roofline ? roofline->seconds : wanted.problem.op->flops(wanted.problem) / 1e12;
  return std::pow(wanted.calls * seconds, 0.2);
}

// The time that the workload could still win here, less so the longer the search has gone without a gain.
double priority(const Task& task) {
  if (!task.winner || task.search.best_seconds() == never) return never;
  return std::sqrt(task.calls * seconds_to_win(task)) / stagnation(task) / task.seconds_spent;
}

void visit_in_turn(DeviceRun& run, const std::vector<Task*>& order, double end, bool is_last) {
  const auto weight_of = [&](const Task* task) {
    return first_weight(run, {task->problem, task->calls}) *
           (task->children.empty() ? 1 : 1 / (1 - DeviceRun::children_share));
  };
  double weight_left = 0;
  for (const Task* task : order) weight_left += weight_of(task);
  for (size_t i = 0; i < order.size() && run.budget().left() > 0; ++i) {
    const double weight = weight_of(order[i]);
    run.visit(*order[i], (end - now()) * weight / weight_left, i + 1 < order.size() ? order[i + 1] : nullptr, is_last);
    weight_left -= weight;
  }
}

// Those without a winner first, so that short runs, repeated, reach them all. Among them, the costliest first.
void first_pass(DeviceRun& run, const Workload& workload) {
  struct Row {
    const WeightedProblem* wanted;
    bool is_new;
    double weight;
  };
  std::vector<Row> rows;
  double weight_left = 0;
  for (const WeightedProblem& wanted : workload)
    weight_left += rows.emplace_back(Row{&wanted, !run.has_winner(wanted.problem), first_weight(run, wanted)}).weight;
  std::ranges::stable_sort(rows, std::greater{}, [](const Row& row) { return std::pair(row.is_new, row.weight); });
  const double start = now();
  const double seconds = run.budget().left();

  for (size_t first = 0; first < rows.size() && (first == 0 || run.budget().left() > 0); first += tasks_made_at_once) {
    std::vector<Task*> batch;
    double weight = 0;
    for (const Row& row : std::span(rows).subspan(first, std::min(tasks_made_at_once, rows.size() - first))) {
      if (Task& task = run.add(*row.wanted); run.is_open(task)) batch.push_back(&task);
      weight += row.weight;
    }
    const bool is_alone = batch.size() == 1 && rows.size() <= tasks_made_at_once;
    const double end = start + seconds * (is_alone ? 1 : first_pass_share);
    visit_in_turn(run, batch, now() + (end - now()) * weight / weight_left, is_alone);
    weight_left -= weight;
  }
}

void later_passes(DeviceRun& run) {
  Task* chosen = nullptr;
  while (run.budget().left() > 1) {
    std::vector<Task*> open = run.open_tasks();
    if (open.empty()) return;
    std::ranges::stable_sort(open, std::greater{},
                             [&](const Task* task) { return task == chosen ? never : priority(*task); });
    // The next one is chosen now, so that its candidates can be compiled in time.
    chosen = open.size() > 1 && priority(*open[1]) > 0.5 * priority(*open[0]) ? open[1] : nullptr;
    const double seconds =
        std::max(run.shortest_visit(*open[0]), run.budget().left() / static_cast<double>(2 * open.size())) *
        (open[0]->children.empty() ? 1 : 2);
    const bool is_last = run.budget().left() < 1.5 * seconds;
    run.visit(*open[0], is_last ? run.budget().left() : seconds, is_last ? nullptr : chosen, is_last);
  }
}

}  // namespace

void take_turns(DeviceRun& run, const Workload& workload) {
  first_pass(run, workload);
  later_passes(run);
}

}  // namespace tilefit
