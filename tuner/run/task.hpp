// One problem within a run on one device.
#pragma once

#include <deque>
#include <list>
#include <unordered_map>

#include "tuner/run/problem_search.hpp"
#include "tuner/tune.hpp"
#include "tuner/worker/compile_pool.hpp"

namespace tilefit {

struct Task {
  Task(const WeightedProblem& wanted, const DeviceInfo& device, const TuneSettings& settings)
      : problem(wanted.problem),
        calls(wanted.calls),
        search(problem, device, *settings.registry, settings.strategy, settings.seed * 7919 + ProblemHash{}(problem)) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  Problem problem;
  double calls;                 // 0 for a product that only another task needs.
  std::vector<Task*> children;  // The problems that its variants hand on, and theirs.
  double roofline_seconds = 0;  // 0 if unknown.

  ProblemSearch search;
  std::vector<Choice> defaults;     // As an application without a database would get them.
  std::optional<Choice> incumbent;  // The stored winner.
  db::LibraryRow stored_library;    // What beat it.
  std::optional<Choice> modelled;   // What an application gets from a portfolio.
  std::optional<Choice> served;     // What an application got before this run,
  db::LibraryRow served_library;    // unless it got this.
  double predicted_seconds = 0;     // If a cost model chose `served`.
  std::vector<Choice> untried_libraries;
  std::vector<Timed> libraries;     // Those that this run has verified. The search knows nothing of them.
  std::deque<CompileJob> compiled;  // Waiting to be timed.
  int compiling = 0;

  int trials = 0;
  int excused_trials = 0;  // Begun with a product that then failed by itself.
  double seconds_spent = 0;
  bool is_exhausted = false;
  bool has_tried_children = false;
  bool has_challenger = false;  // Whether a trial since the last final round came near the best.
  std::optional<Champion> winner;
  bool is_winner_stored = false;  // That of a product is only once another task's winner runs it.
  Exemption exemption = Exemption::none;
  std::string failure;

  // The tasks whose problems the choice hands on, each after its own, and with what runs them.
  std::vector<std::pair<Task*, const Choice*>> children_in(const Choice& choice) const {
    std::vector<std::pair<Task*, const Choice*>> found;
    for (const Child& child : choice.variant->children(problem)) {
      const auto task = std::ranges::find(children, child.problem, &Task::problem);
      if (task == children.end()) continue;
      const Choice& chosen = choice.children.at(child.role);
      std::ranges::copy((*task)->children_in(chosen), std::back_inserter(found));
      found.emplace_back(*task, &chosen);
    }
    return found;
  }

  // The first default that is not known to fail; null if all do.
  const Choice* working_default() const {
    for (const Choice& choice : defaults) {
      const Outcome* outcome = search.outcome_of(choice);
      if (outcome == nullptr || outcome->is_measured()) return &choice;
    }
    return nullptr;
  }

  // What runs it as another task's product where nothing was tuned.
  const Choice& default_as_child() const {
    const Choice* working = working_default();
    return working != nullptr ? *working : defaults.at(0);
  }

  bool has_failing_child(const Choice& choice) const {
    return std::ranges::any_of(children_in(choice), [](const auto& child) {
      const Outcome* outcome = child.first->search.outcome_of(*child.second);
      return outcome != nullptr && !outcome->is_measured();
    });
  }

  // Whether a default has failed that hands products on, and nobody has looked whether those are the cause.
  bool suspects_children() const {
    const Choice* working = working_default();
    const Choice* end = working != nullptr ? working : defaults.data() + defaults.size();
    return !has_tried_children &&
           std::any_of(defaults.data(), end, [](const Choice& failed) { return !failed.children.empty(); });
  }

  // What a winner has to beat.
  std::vector<Choice> baselines() const {
    std::vector<Choice> choices;
    if (incumbent) choices.push_back(*incumbent);
    for (const Choice* choice : {served ? &*served : nullptr, modelled ? &*modelled : nullptr, working_default()}) {
      if (choice != nullptr && std::ranges::count(choices, *choice) == 0) choices.push_back(*choice);
    }
    return choices;
  }

  bool has_tried_all() const { return is_exhausted && compiled.empty() && compiling == 0; }

  bool has_baselines() const {
    return std::ranges::all_of(baselines(), [&](const Choice& choice) { return search.outcome_of(choice) != nullptr; });
  }
};

// They keep their places, as they point to each other.
class Tasks {
 public:
  Task& add(const WeightedProblem& wanted, const DeviceInfo& device, const TuneSettings& settings) {
    return *(index_[wanted.problem] = &tasks_.emplace_back(wanted, device, settings));
  }

  // Null for a problem that has none.
  Task* find(const Problem& problem) const {
    const auto found = index_.find(problem);
    return found != index_.end() ? found->second : nullptr;
  }

  auto begin() { return tasks_.begin(); }
  auto end() { return tasks_.end(); }

 private:
  std::list<Task> tasks_;
  std::unordered_map<Problem, Task*, ProblemHash> index_;
};

}  // namespace tilefit
