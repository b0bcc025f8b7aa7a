#include "tuner/run/device_run.hpp"

#include "base/error.hpp"
#include "tuner/portfolio/portfolio_run.hpp"

namespace tilefit {
namespace {

// Winners are promoted at least this often.
constexpr double longest_visit_seconds = 60;
// A shorter run leaves the ceilings to the next one.
constexpr double least_seconds_for_ceilings = 10;

// The child's own children come before it.
void adopt(Task& task, Task& child) {
  for (Task* descendant : child.children) adopt(task, *descendant);
  if (std::ranges::count(task.children, &child) == 0) task.children.push_back(&child);
}

std::vector<Task*> children_of_winner(const Task& task) {
  std::vector<Task*> children;
  if (!task.winner) return children;
  for (const auto& [child, choice] : task.children_in(task.winner->choice)) {
    if (std::ranges::count(children, child) == 0) children.push_back(child);
  }
  return children;
}

}  // namespace

bool DeviceRun::start(int lanes) {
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
  return pipeline_.has_value();
}

void DeviceRun::tune_portfolios(std::vector<PortfolioResult>& portfolios, double end) {
  make_portfolios({device_, settings_, budget_, ceilings_, log_, evaluator_, *pool_}, portfolios, end);
}

Task& DeviceRun::add(const WeightedProblem& wanted) {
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

bool DeviceRun::is_open(const Task& task) const {
  const bool done = task.winner && (pipeline_->is_settled(task) || task.has_tried_all());
  return task.calls > 0 && task.failure.empty() && task.exemption == Exemption::none && !done;
}

std::vector<Task*> DeviceRun::open_tasks() const {
  std::vector<Task*> open;
  for (Task& task : tasks_) {
    if (is_open(task)) open.push_back(&task);
  }
  return open;
}

// An application's row is first timed as it is, which takes one compilation.
double DeviceRun::shortest_visit(const Task& task) const {
  if (settings_.follows_calls && task.seconds_spent == 0) return pipeline_->compile_seconds();
  return 5 * pipeline_->compile_seconds() + 4 * evaluator_.final_round_seconds(task);
}

void DeviceRun::visit(Task& task, double seconds, Task* next, bool is_last) {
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

// Finds a kernel that works for each product. The defaults then take its first default that does, as an application's
// do, and the candidates that had a failing one are tried again.
void DeviceRun::try_children(Task& task) {
  task.has_tried_children = true;
  for (Task* child : task.children) {
    if (!child->winner) work_on({*child, now()});
  }
  task.defaults = default_choices(*settings_.registry, {task.problem, device_}, [&](const Problem& problem) {
    const Task* child = tasks_.find(problem);
    if (child == nullptr || child->defaults.empty()) return first_defaults(*settings_.registry, device_)(problem);
    return child->default_as_child();
  });
  task.excused_trials = task.search.offer_again([&](const Choice& choice) { return task.has_failing_child(choice); });
}

void DeviceRun::work_on(const Visit& visit) {
  Task& task = visit.task;
  if (!task.failure.empty() || budget_.left() <= 0) return;
  try {
    if (!task.suspects_children()) pipeline_->run(visit);
    if (task.suspects_children()) {
      try_children(task);
      pipeline_->run(visit);
    }
  } catch (const Error& error) {
    if (error.fault() != Fault::out_of_memory) throw;
    task.failure = error.what();
  }
  if (task.search.best_seconds() == never && task.has_baselines() && task.failure.empty()) {
    const Outcome* first = task.defaults.empty() ? nullptr : task.search.outcome_of(task.defaults.front());
    task.winner.reset();
    if (pipeline_->is_hopeless(task))
      task.failure = "every candidate failed" + (first != nullptr ? "; the default is " + describe(*first) : "");
  }
}

}  // namespace tilefit
