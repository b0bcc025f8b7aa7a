// Spends a stretch of time on one task: keeps the compilers fed, has what they deliver timed, and ends with a final
// round.
#pragma once

#include <unordered_set>

#include "tuner/run/evaluator.hpp"

namespace tilefit {

struct Visit {
  Task& task;
  double end;
  Task* next = nullptr;  // Its candidates are compiled while this visit ends.
  bool is_last = false;
};

class Pipeline {
 public:
  Pipeline(const DeviceInfo& device, const TuneSettings& settings, const Budget& budget, Evaluator& evaluator,
           CompilePool& pool, Tasks& tasks);

  void run(const Visit& visit);

  // Whether, without a budget, more search is unlikely to pay.
  bool is_settled(const Task& task) const;
  // For a task without a working candidate: whether enough have failed to say so, rather than that time ran out.
  bool is_hopeless(const Task& task) const;

  double compile_seconds() const { return compile_seconds_; }

 private:
  bool on_cpu() const { return device_.kind == DeviceKind::cpu; }
  Task& task_of(const Problem& problem);
  bool is_compiled(const Choice& choice, const Problem& problem) const;
  void enqueue(Task& task, Choice choice, bool is_baseline);
  void feed_baselines(Task& task);
  void feed(Task& task);
  void feed_ahead(Task& task);
  void collect(double seconds);
  std::deque<Choice> borrow_from_neighbours(Task& task);
  bool enqueue_spare(Task& task, std::deque<Choice>& spares);
  void search(const Visit& visit);
  void finish_compiling(double end);

  const DeviceInfo& device_;
  const TuneSettings& settings_;
  const Budget& budget_;
  Evaluator& evaluator_;
  CompilePool& pool_;
  Tasks& tasks_;
  VariantGaps gaps_;
  std::unordered_set<std::string> programs_;  // The keys of the sources that have been compiled.
  double compile_seconds_ = 1;                // A running mean.
};

}  // namespace tilefit
