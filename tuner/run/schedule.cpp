#include "tuner/run/schedule.hpp"

#include <cmath>
#include <numeric>
#include <span>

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
    first_pass(workload);
    later_passes();
  }

 private:
  Task& add(const WeightedProblem& wanted) {
    if (Task* known = tasks_.find(wanted.problem)) {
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
    return task.calls > 0 && task.failure.empty() && !done;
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
      const double shortest = 5 * pipeline_->compile_seconds() + 4 * evaluator_.final_round_seconds(*open[0]);
      const double seconds = std::max(shortest, budget_.left() / static_cast<double>(2 * open.size())) *
                             (open[0]->children.empty() ? 1 : 2);
      const bool is_last = budget_.left() < 1.5 * seconds;
      visit(*open[0], is_last ? budget_.left() : seconds, is_last ? nullptr : chosen, is_last);
    }
  }

  // A task's children go first, so that it is tuned over their winners.
  void visit(Task& task, double seconds, Task* next, bool is_last) {
    is_last = is_last && seconds <= longest_visit_seconds;
    seconds = std::min(seconds, longest_visit_seconds);
    const double start = now();
    const std::vector<Task*>& children = task.children;
    if (next != nullptr && !next->children.empty()) next = next->children.front();
    for (size_t i = 0; i < children.size(); ++i) {
      const double end = now() + seconds * children_share / static_cast<double>(children.size());
      work_on({*children[i], end, i + 1 < children.size() ? children[i + 1] : nullptr});
    }
    task.seconds_spent += now() - start;
    work_on({task, start + seconds, next, is_last});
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
};

}  // namespace

TuneReport tune_device(const DeviceInfo& found, const TuneSettings& settings, const Budget& budget, int lanes) {
  DeviceInfo device = found;
  TuneReport report;
  Tasks tasks;
  Workload workload;
  try {
    device = with_working_matrix_functions(found, settings, budget);
    for (const Problem& family : settings.families(device)) report.portfolios.push_back({device, family});
    Schedule(device, settings, budget, tasks).run(lanes, report.portfolios, workload);
  } catch (const Abandoned&) {
    // All that was finished is stored.
  } catch (const db::Error& error) {
    report.failures.push_back(
        fmt::format("{}: the database {} failed: {}", device.id, settings.database.string(), error.what()));
  } catch (const std::exception& error) {
    report.failures.push_back(fmt::format("{}: {}", device.id, error.what()));
  }
  for (const WeightedProblem& wanted : workload) {
    const Task* task = tasks.find(wanted.problem);
    report.results.push_back(task != nullptr
                                 ? TuneResult{device, task->problem, task->trials, task->winner, task->failure}
                                 : TuneResult{device, wanted.problem});
  }
  return report;
}

}  // namespace tilefit
