#include "tuner/run/schedule.hpp"

#include <cmath>
#include <numeric>
#include <span>
#include <unordered_set>

#include "base/error.hpp"
#include "db/connection.hpp"
#include "tuner/portfolio/portfolio_run.hpp"
#include "tuner/run/pipeline.hpp"
#include "tuner/verify/matrix_functions.hpp"

namespace tilefit {
namespace {

// Portfolios serve every shape, so they get most of a run that has other problems too.
constexpr double portfolios_share = 0.9;
// The first pass visits every problem within this share of the budget. The rest goes where time can be won.
constexpr double first_pass_share = 0.6;
// Winners are promoted at least this often.
constexpr double longest_visit_seconds = 60;
// Of a visit, what the products that a problem hands on get together.
constexpr double children_share = 0.5;
// A shorter run leaves the ceilings to the next one.
constexpr double least_seconds_for_ceilings = 10;
// Making a task takes milliseconds, so those of a long workload are made as the first pass gets to them.
constexpr size_t tasks_made_at_once = 128;
// An application's lightest rows get no trial if together they have no more than this share of its time.
constexpr double minor_share = 0.005;
// Nor does a row whose kernel is predicted to reach this share of the roofline.
constexpr double near_limit = 0.9;

class Schedule {
 public:
  Schedule(const DeviceInfo& device, const TuneSettings& settings, const Budget& budget, Tasks& tasks)
      : device_(device),
        settings_(settings),
        budget_(budget),
        tasks_(tasks),
        log_(device, settings),
        evaluator_(device, settings, budget, log_, exchange_.path()) {}

  // Sets `workload` before any of it is worked on.
  void run(int lanes, std::vector<PortfolioResult>& portfolios, Workload& workload) {
    ceilings_ = log_.ceilings();
    try {
      evaluator_.open_device();  // Before the compilers, in case that only one process may.
      pool_.emplace(lanes, settings_.worker, device_, exchange_.path(), settings_.warn);
      pipeline_.emplace(device_, settings_, budget_, evaluator_, *pool_, tasks_);
      if (ceilings_.empty() && budget_.left() >= least_seconds_for_ceilings) {
        const TimingLock lock = evaluator_.lock_device();
        ceilings_ = evaluator_.measure_ceilings();
      }
    } catch (const Abandoned&) {
      // The problems are still listed, as not reached.
    }
    workload = merged(settings_.workload(device_, ceilings_));
    if (!pipeline_) return;
    make_portfolios({device_, settings_, budget_, ceilings_, log_, evaluator_, *pool_}, portfolios,
                    budget_.end() - (workload.empty() ? 0 : budget_.left() * (1 - portfolios_share)));
    if (settings_.follows_calls) return follow_calls(workload);
    first_pass(workload);
    later_passes();
  }

  // Rows of an application that have no task, as they need none.
  const std::unordered_set<Problem, ProblemHash>& minor_rows() const { return minor_rows_; }

 private:
  Task& add(const WeightedProblem& wanted) {
    if (Task* known = tasks_.find(wanted.problem)) {
      if (wanted.calls > 0 && !known->is_winner_stored) known->winner.reset();
      known->calls += wanted.calls;
      return *known;
    }
    Task& task = tasks_.add(wanted, device_, settings_);
    try {
      require_room_for(task.problem, device_);
    } catch (const Error& error) {
      task.failure = error.what();
      return task;
    }
    if (const std::optional<Roofline> roofline = roofline_of(task.problem, ceilings_))
      task.roofline_seconds = roofline->seconds;
    task.defaults = default_choices(*settings_.registry, {task.problem, device_});
    log_.recall(task);
    for (const Variant* variant : *settings_.registry) {
      if (variant->op() != task.problem.op || !is_contender(*variant, *settings_.registry, {task.problem, device_}))
        continue;
      for (const Child& child : variant->children(task.problem)) adopt(task, add({child.problem, 0}));
    }
    return task;
  }

  // The child's own children come before it.
  static void adopt(Task& task, Task& child) {
    for (Task* descendant : child.children) adopt(task, *descendant);
    if (std::ranges::count(task.children, &child) == 0) task.children.push_back(&child);
  }

  // Whether it is of the workload, and can still be worked on.
  bool is_open(const Task& task) const {
    const bool done = task.winner && (pipeline_->is_settled(task) ||
                                      (task.is_exhausted && task.compiled.empty() && task.compiling == 0));
    return task.calls > 0 && task.failure.empty() && task.exemption == Exemption::none && !done;
  }

  std::vector<Task*> open_tasks() const {
    std::vector<Task*> open;
    for (Task& task : tasks_) {
      if (is_open(task)) open.push_back(&task);
    }
    return open;
  }

  // Before anything is measured. It grows slowly, as every problem needs some trials whatever its size.
  double first_weight(const WeightedProblem& wanted) const {
    const std::optional<Roofline> roofline = roofline_of(wanted.problem, ceilings_);
    const double seconds = roofline ? roofline->seconds : wanted.problem.op->flops(wanted.problem) / 1e12;
    return std::pow(wanted.calls * seconds, 0.2);
  }

  // The time that the workload could still win here, less so the longer the search has gone without a gain.
  static double priority(const Task& task) {
    const double best = task.search.best_seconds();
    if (!task.winner || best == never) return never;
    const double to_win = task.calls * std::max(best - task.roofline_seconds, 0.05 * best);
    return std::sqrt(to_win) / (1 + task.search.trials_since_gain() / 40.0) / task.seconds_spent;
  }

  // Those without a winner first, so that short runs, repeated, reach them all. Among them, the costliest first.
  void first_pass(const Workload& workload) {
    struct Row {
      const WeightedProblem* wanted;
      bool is_new;
      double weight;
    };
    std::vector<Row> rows;
    double weight_left = 0;
    for (const WeightedProblem& wanted : workload)
      weight_left += rows.emplace_back(Row{&wanted, !log_.has_winner(wanted.problem), first_weight(wanted)}).weight;
    std::ranges::stable_sort(rows, std::greater{}, [](const Row& row) { return std::pair(row.is_new, row.weight); });
    const double start = now();
    const double seconds = budget_.left();

    for (size_t first = 0; first < rows.size() && (first == 0 || budget_.left() > 0); first += tasks_made_at_once) {
      std::vector<Task*> batch;
      double weight = 0;
      for (const Row& row : std::span(rows).subspan(first, std::min(tasks_made_at_once, rows.size() - first))) {
        if (Task& task = add(*row.wanted); is_open(task)) batch.push_back(&task);
        weight += row.weight;
      }
      const bool is_alone = batch.size() == 1 && rows.size() <= tasks_made_at_once;
      const double end = start + seconds * (is_alone ? 1 : first_pass_share);
      visit_in_turn(batch, now() + (end - now()) * weight / weight_left, is_alone);
      weight_left -= weight;
    }
  }

  void visit_in_turn(const std::vector<Task*>& order, double end, bool is_last) {
    const auto weight_of = [this](const Task* task) {
      return first_weight({task->problem, task->calls}) * (task->children.empty() ? 1 : 1 / (1 - children_share));
    };
    double weight_left = 0;
    for (const Task* task : order) weight_left += weight_of(task);
    for (size_t i = 0; i < order.size() && budget_.left() > 0; ++i) {
      const double weight = weight_of(order[i]);
      visit(*order[i], (end - now()) * weight / weight_left, i + 1 < order.size() ? order[i + 1] : nullptr, is_last);
      weight_left -= weight;
    }
  }

  void later_passes() {
    Task* chosen = nullptr;
    while (budget_.left() > 1) {
      std::vector<Task*> open = open_tasks();
      if (open.empty()) return;
      std::ranges::stable_sort(open, std::greater{},
                               [&](const Task* task) { return task == chosen ? never : priority(*task); });
      // The next one is chosen now, so that its candidates can be compiled in time.
      chosen = open.size() > 1 && priority(*open[1]) > 0.5 * priority(*open[0]) ? open[1] : nullptr;
      const double seconds = std::max(shortest_visit(*open[0]), budget_.left() / static_cast<double>(2 * open.size())) *
                             (open[0]->children.empty() ? 1 : 2);
      const bool is_last = budget_.left() < 1.5 * seconds;
      visit(*open[0], is_last ? budget_.left() : seconds, is_last ? nullptr : chosen, is_last);
    }
  }

  // An application's row is first timed as it is, which takes one compilation.
  double shortest_visit(const Task& task) const {
    if (settings_.follows_calls && task.seconds_spent == 0) return pipeline_->compile_seconds();
    return 5 * pipeline_->compile_seconds() + 4 * evaluator_.final_round_seconds(task);
  }

  // Of one call, where nothing better is known: half the roofline's speed, and what a synchronous launch costs.
  double rough_seconds(const Problem& problem) const {
    const std::optional<Roofline> roofline = roofline_of(problem, ceilings_);
    const double flops = device_.kind == DeviceKind::cpu ? 1e11 : 1e13;
    return 2 * (roofline ? roofline->seconds : problem.op->flops(problem) / flops) + 30e-6;
  }

  double expected_seconds(const Task& task) const {
    if (const double best = task.search.best_seconds(); best != never) return best;
    return task.predicted_seconds > 0 ? task.predicted_seconds : rough_seconds(task.problem);
  }

  // What the application could still win here, less so the longer the search has gone without a gain. Before a row is
  // measured, that is all of its time.
  double stake(const Task& task) const {
    const double seconds = expected_seconds(task);
    const double to_win =
        task.search.best_seconds() == never ? seconds : std::max(seconds - task.roofline_seconds, 0.05 * seconds);
    return task.calls * to_win / (1 + task.search.trials_since_gain() / 40.0);
  }

  // Each row's share of the budget tends to its share of the stakes. Rows are taken up from the costliest, each when
  // it promises more than another visit to an earlier one.
  void follow_calls(const Workload& rows) {
    const auto cost = [this](const WeightedProblem& row) { return row.calls * rough_seconds(row.problem); };
    std::vector<std::pair<double, size_t>> order;
    for (size_t i = 0; i < rows.size(); ++i) order.emplace_back(cost(rows[i]), i);
    std::ranges::stable_sort(order, std::greater{}, &std::pair<double, size_t>::first);
    std::vector<double> cost_from(rows.size() + 1);
    for (size_t i = rows.size(); i-- > 0;) cost_from[i] = cost_from[i + 1] + order[i].first;

    size_t next = 0;
    const auto is_minor_from = [&](size_t first) {
      double known = cost_from[next] - cost_from[first];
      for (const Task& task : tasks_) known += task.failure.empty() ? task.calls * expected_seconds(task) : 0;
      return cost_from[first] <= minor_share * known;
    };
    const auto urgency = [this](const Task* task) {
      return stake(*task) / (task->seconds_spent + shortest_visit(*task));
    };
    while (budget_.left() > 0) {
      const std::vector<Task*> open = open_tasks();
      Task* top = open.empty() ? nullptr : std::ranges::max(open, {}, urgency);
      const bool is_waiting = std::ranges::any_of(open, [](const Task* task) { return task->seconds_spent == 0; });
      if (next < rows.size() && !is_waiting && !is_minor_from(next) &&
          (top == nullptr || order[next].first / pipeline_->compile_seconds() > urgency(top))) {
        Task& task = add(rows[order[next++].second]);
        if (task.predicted_seconds > 0 && task.roofline_seconds >= near_limit * task.predicted_seconds)
          task.exemption = Exemption::near_limit;
        continue;
      }
      if (top == nullptr || (top->seconds_spent > 0 && budget_.left() <= 1)) break;
      double stakes = is_minor_from(next) ? 0 : cost_from[next];
      for (const Task* task : open) stakes += stake(*task);
      // Half of its share, as the stakes change with what is found.
      const double share = stake(*top) / stakes;
      const double seconds = std::max(shortest_visit(*top), budget_.left() * (share < 1 ? share / 2 : 1));
      const bool is_last = budget_.left() < 1.5 * seconds;
      visit(*top, is_last ? budget_.left() : seconds, nullptr, is_last);
    }
    const auto is_major = [&](const std::pair<double, size_t>& row) { return !is_minor_from(&row - order.data()); };
    const auto left_over = std::span(order).subspan(next);
    for (auto row = std::ranges::partition_point(left_over, is_major); row != left_over.end(); ++row)
      minor_rows_.insert(rows[row->second].problem);
  }

  static std::vector<Task*> children_of_winner(const Task& task) {
    std::vector<Task*> children;
    if (!task.winner) return children;
    for (const auto& [child, choice] : task.children_in(task.winner->choice)) {
      if (std::ranges::count(children, child) == 0) children.push_back(child);
    }
    return children;
  }

  // Only the products that a task's winner hands on are tuned, and then the task over their winners.
  void visit(Task& task, double seconds, Task* next, bool is_last) {
    is_last = is_last && seconds <= longest_visit_seconds;
    const double end = now() + std::min(seconds, longest_visit_seconds);
    if (!task.children.empty()) {
      if (!task.winner) work_on({task, now()});
      if (children_of_winner(task).empty() && now() < end) work_on({task, (now() + end) / 2});
      if (task.winner && now() >= end) return;
    }
    const double start = now();
    const std::vector<Task*> children = children_of_winner(task);
    for (size_t i = 0; i < children.size(); ++i) {
      const double slice = (end - start) * children_share / static_cast<double>(children.size());
      if (settings_.follows_calls && slice < pipeline_->compile_seconds()) break;
      work_on({*children[i], now() + slice, i + 1 < children.size() ? children[i + 1] : nullptr});
    }
    task.seconds_spent += now() - start;
    work_on({task, end, next, is_last});
  }

  void work_on(const Visit& visit) {
    Task& task = visit.task;
    if (!task.failure.empty() || budget_.left() <= 0) return;
    try {
      pipeline_->run(visit);
    } catch (const Error& error) {
      if (error.fault() != Fault::out_of_memory) throw;
      task.failure = error.what();
    }
    if (task.search.best_seconds() == never && task.has_baselines() && task.failure.empty()) {
      const Outcome* first = task.defaults.empty() ? nullptr : task.search.outcome_of(task.defaults.front());
      task.winner.reset();
      task.failure = "every candidate failed" + (first != nullptr ? "; the default is " + describe(*first) : "");
    }
  }

  const DeviceInfo& device_;
  const TuneSettings& settings_;
  const Budget& budget_;
  Tasks& tasks_;
  Ceilings ceilings_;
  TemporaryFolder exchange_;
  RunLog log_;
  Evaluator evaluator_;
  std::optional<CompilePool> pool_;
  std::optional<Pipeline> pipeline_;
  std::unordered_set<Problem, ProblemHash> minor_rows_;
};

}  // namespace

TuneReport tune_device(const DeviceInfo& found, const TuneSettings& settings, const Budget& budget, int lanes) {
  DeviceInfo device = found;
  TuneReport report;
  Tasks tasks;
  Workload workload;
  std::optional<Schedule> schedule;
  try {
    device = with_working_matrix_functions(found, settings, budget);
    for (const Problem& family : settings.families(device)) report.portfolios.push_back({device, family});
    schedule.emplace(device, settings, budget, tasks).run(lanes, report.portfolios, workload);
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
    if (schedule && schedule->minor_rows().contains(wanted.problem)) result.exemption = Exemption::minor;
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
