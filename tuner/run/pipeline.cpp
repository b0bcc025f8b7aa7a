#include "tuner/run/pipeline.hpp"

#include <cmath>

#include "dispatch/select/stored_winners.hpp"

namespace tilefit {
namespace {

// Trials without a gain after which a task is settled.
constexpr int patience = 80;
// A task whose first trials all fail is given up, so that it does not take the others' time.
constexpr int most_failures = 30;
// Of the neighbours' leaders, this many are tried even if they must be compiled again.
constexpr size_t neighbours_to_compile = 4;
constexpr size_t most_neighbours = 64;

bool has_had_enough_trials(const Task& task) { return task.trials - task.excused_trials >= most_failures; }

}  // namespace

Pipeline::Pipeline(const DeviceInfo& device, const TuneSettings& settings, const Budget& budget, Evaluator& evaluator,
                   CompilePool& pool, Tasks& tasks)
    : device_(device), settings_(settings), budget_(budget), evaluator_(evaluator), pool_(pool), tasks_(tasks) {}

Task& Pipeline::task_of(const Problem& problem) { return *tasks_.find(problem); }

bool Pipeline::is_settled(const Task& task) const {
  if (settings_.budget_seconds || settings_.strategy == StrategyKind::exhaustive) return false;
  return task.search.trials_since_gain() >= patience;
}

bool Pipeline::is_hopeless(const Task& task) const {
  return has_had_enough_trials(task) || is_settled(task) || task.has_tried_all();
}

bool Pipeline::is_compiled(const Choice& choice, const Problem& problem) const {
  return std::ranges::all_of(sources_of(choice, {problem, device_}),
                             [&](const Source& source) { return programs_.contains(source.key()); });
}

void Pipeline::enqueue(Task& task, Choice choice, bool is_baseline) {
  CompileJob job{task.problem, std::move(choice), is_baseline};
  if (is_compiled(job.choice, task.problem)) {
    is_baseline ? task.compiled.push_front(std::move(job)) : task.compiled.push_back(std::move(job));
  } else {
    ++task.compiling;
    pool_.submit(std::move(job));
  }
}

void Pipeline::feed_baselines(Task& task) {
  for (Choice& choice : task.baselines()) {
    if (task.search.claim(choice)) enqueue(task, std::move(choice), true);
  }
}

// No further ahead than it takes to keep all lanes busy: the later a proposal, the more it knows.
void Pipeline::feed(Task& task) {
  feed_baselines(task);
  const size_t most_waiting = std::max(2, pool_.lanes() / 2);
  while (pool_.outstanding() < pool_.lanes() && task.compiled.size() < most_waiting) {
    std::optional<Choice> choice = task.search.next(gaps_);
    task.is_exhausted = !choice;
    if (!choice) return;
    enqueue(task, std::move(*choice), false);
  }
}

// A task with children has its candidates only once it is known what runs those.
void Pipeline::feed_ahead(Task& task) { task.children.empty() ? feed(task) : feed_baselines(task); }

void Pipeline::collect(double seconds) {
  for (CompileJob& job : pool_.take(seconds)) {
    Task& task = task_of(job.problem);
    --task.compiling;
    if (job.failure) {
      evaluator_.screen(task, job);  // Only records it.
      continue;
    }
    compile_seconds_ += (job.seconds - compile_seconds_) / 4;
    for (const Source& source : sources_of(job.choice, {job.problem, device_})) programs_.insert(source.key());
    job.is_baseline ? task.compiled.push_front(std::move(job)) : task.compiled.push_back(std::move(job));
  }
}

// What the run has measured on other problems, the most promising first. The first few are offered to the task.
std::deque<Choice> Pipeline::borrow_from_neighbours(Task& task) {
  std::vector<std::pair<double, const Task*>> neighbours;
  for (const Task& other : tasks_) {
    if (&other != &task && other.problem.op == task.problem.op && other.problem.type == task.problem.type &&
        other.search.best_seconds() != never)
      neighbours.emplace_back(distance(other.problem, task.problem), &other);
  }
  std::ranges::stable_sort(neighbours, {}, [](const auto& neighbour) { return neighbour.first; });
  neighbours.resize(std::min(neighbours.size(), most_neighbours));

  std::vector<Timed> scored;
  for (const auto& [apart, other] : neighbours) {
    const std::vector<Timed> leaders = other->search.leaders(40);
    for (size_t place = 0; place < leaders.size(); ++place) {
      std::optional<Choice> choice = task.search.adapt(leaders[place].choice);
      if (!choice) continue;
      scored.push_back({std::move(*choice),
                        apart + 10 * std::log(leaders[place].seconds / leaders[0].seconds) + 2 * std::log1p(place)});
    }
  }
  std::ranges::stable_sort(scored, {}, &Timed::seconds);
  std::deque<Choice> spares;
  size_t offered = 0;
  for (Timed& entry : scored) {
    if (offered++ < neighbours_to_compile) {
      task.search.offer(entry.choice);
    } else {
      spares.push_back(std::move(entry.choice));
    }
  }
  return spares;
}

// A program that was compiled for another problem costs only its timing here.
bool Pipeline::enqueue_spare(Task& task, std::deque<Choice>& spares) {
  for (; !spares.empty(); spares.pop_front()) {
    if (is_compiled(spares.front(), task.problem) && task.search.claim(spares.front())) {
      enqueue(task, spares.front(), false);
      return true;
    }
  }
  return false;
}

// On a CPU nothing may compile during a measurement.
void Pipeline::finish_compiling(double end) {
  while (pool_.outstanding() > 0 && now() < std::min(end, budget_.end())) collect(0.05);
  for (const CompileJob& job : pool_.cancel()) {
    Task& task = task_of(job.problem);
    --task.compiling;
    task.search.give_back(job.choice);
    task.is_exhausted = false;
  }
  collect(0);
}

void Pipeline::search(const Visit& visit) {
  Task& task = visit.task;
  std::deque<Choice> spares = borrow_from_neighbours(task);
  // The operands are made, and libraries timed, while the first candidates compile; neither counts against the visit.
  if (!on_cpu()) feed(task);
  const double start = now();
  {
    const TimingLock lock = evaluator_.lock_device();
    evaluator_.load(task);
    evaluator_.screen_libraries(task);
  }
  const double visit_end = visit.end + now() - start;

  // Without its baselines and one working candidate, a visit would leave nothing; so those may take longer.
  const auto end = [&] {
    const bool has_result =
        task.has_baselines() && (task.search.best_seconds() != never || has_had_enough_trials(task));
    return std::min(has_result ? visit_end : never, budget_.end()) - evaluator_.final_round_seconds(task);
  };

  for (int turn = 0; now() < end() && !(is_settled(task) && task.has_baselines()); ++turn) {
    if (task.suspects_children()) return;
    const bool in_time = visit.is_last || now() + compile_seconds_ * (on_cpu() ? 0.5 : 1) < end();
    if (in_time) {
      feed(task);
    } else if (visit.next != nullptr && !on_cpu()) {
      feed_ahead(*visit.next);
    }
    if (on_cpu()) finish_compiling(visit.is_last ? end() : budget_.end() - evaluator_.final_round_seconds(task));
    collect(0);
    if (task.compiled.empty() || turn % 3 == 0) enqueue_spare(task, spares);

    if (task.compiled.empty()) {
      if (task.compiling > 0 || (in_time && !task.is_exhausted)) {
        if (pool_.outstanding() > 0) collect(0.05);
      } else if (task.has_baselines()) {
        return;
      }
      continue;
    }
    // A CPU's lock is hard to get while other devices compile, so it is kept for all that is ready.
    const TimingLock lock = evaluator_.lock_device();
    do {
      const CompileJob job = std::move(task.compiled.front());
      task.compiled.pop_front();
      evaluator_.screen(task, job);
    } while (on_cpu() && !task.compiled.empty() && now() < end());
  }
}

void Pipeline::run(const Visit& visit) {
  Task& task = visit.task;
  const double start = now();
  task.search.set_children([&](const Problem& problem) {
    const Task& child = task_of(problem);
    if (child.incumbent) return *child.incumbent;
    if (child.served && child.search.outcome_of(*child.served) == nullptr) return *child.served;
    return child.default_as_child();
  });
  search(visit);
  task.search.note_gaps(gaps_);

  if (task.has_baselines() && (!task.winner || task.has_challenger || visit.is_last)) {
    if (visit.next != nullptr && !on_cpu() && !budget_.interrupted()) feed_ahead(*visit.next);
    const TimingLock lock = evaluator_.lock_device();
    evaluator_.final_round(task, std::min(evaluator_.final_round_seconds(task), budget_.left()));
  }
  task.seconds_spent += now() - start;
}

}  // namespace tilefit
