// Measures candidates on the device, one at a time, and decides who wins.
#pragma once

#include <set>

#include "tuner/run/run_log.hpp"
#include "tuner/run/timing_lock.hpp"

namespace tilefit {

// Every call may throw Abandoned once the budget is overrun.
class Evaluator {
 public:
  Evaluator(const DeviceInfo& device, const TuneSettings& settings, const Budget& budget, RunLog& log,
            const Path& exchange);

  void open_device() { worker_.start(); }

  // The calls below need it to be held.
  TimingLock lock_device();

  // Measured once for each device, then read from the database. Empty if that fails.
  Ceilings measure_ceilings();

  void load(const Task& task) { worker_.load(task.problem); }
  void screen(Task& task, const CompileJob& job);

  void screen_libraries(Task& task);
  // Times the leaders again, in turns with the default, the incumbent and the libraries, and promotes the winner.
  void final_round(Task& task, double seconds);

  // What a final round for the task needs.
  double final_round_seconds(const Task& task) const;

  // Times the winner again beside what the application got before and the default, each in long turns, and promotes
  // the winner of that.
  void sustained_round(Task& task);
  // What that needs for a task with a winner; none if it would tell nothing.
  static std::optional<double> sustained_round_seconds(const Task& task);
  // The same for so many kernels.
  static double sustained_round_seconds(size_t kernels, double call_seconds);

  // For portfolios, which are timed in another way.
  Worker& worker() { return worker_; }
  // While there are results that are not stored yet, Ctrl-C leaves a little time for that.
  void set_has_unpromoted(bool has) { has_unpromoted_ = has; }

  void warn_once(const std::string& kind, const std::string& text);
  void warn_if_wrong(const Problem& problem, const Choice& choice, const Outcome& outcome);

 private:
  bool gives_up() const;
  Failure check_ragged(const Task& task, const Choice& choice);
  std::vector<Choice> finalists(Task& task, size_t challengers);
  void hold_round(Task& task, size_t challengers, RaceLength length);
  void report(const Task& task, bool promoted) const;

  const DeviceInfo& device_;
  const TuneSettings& settings_;
  const Budget& budget_;
  RunLog& log_;
  bool has_unpromoted_ = false;
  Worker worker_;
  std::set<std::string> passed_ragged_;
  std::set<std::string> warned_;
};

}  // namespace tilefit
