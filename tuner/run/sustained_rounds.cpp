#include "tuner/run/sustained_rounds.hpp"

namespace tilefit {
namespace {

constexpr double most_share_of_budget = 0.2;
// The winner, what the application got before, and the default or a library.
constexpr size_t usual_kernels = 3;
// For making a row's operands again, and for a last visit that ends late.
constexpr double slack_seconds = 0.5;

// Whether the application will run something else than before.
bool has_changed(const Task& task) {
  if (task.calls == 0 || !task.winner || !task.failure.empty()) return false;
  const Champion& winner = *task.winner;
  return winner.library.name != task.served_library.name || (!winner.library && winner.choice != task.served);
}

}  // namespace

SustainedRounds::SustainedRounds(DeviceRun& run)
    : run_(run), most_seconds_(most_share_of_budget * run.budget().left()) {}

void SustainedRounds::keep_time() {
  if (run_.device().kind == DeviceKind::cpu || most_seconds_ < Evaluator::sustained_round_seconds(2, 0)) return;
  const auto rows = std::ranges::count_if(
      run_.tasks(), [](const Task& task) { return task.calls > 0 && task.exemption == Exemption::none; });
  const double row_seconds = Evaluator::sustained_round_seconds(usual_kernels, 0) + slack_seconds;
  run_.budget().keep_back(std::min(most_seconds_, static_cast<double>(rows) * row_seconds));
}

void SustainedRounds::hold() try {
  if (run_.device().kind == DeviceKind::cpu) return;
  run_.budget().keep_back(0);
  std::vector<std::pair<double, Task*>> changed;
  for (Task& task : run_.tasks()) {
    if (has_changed(task)) changed.emplace_back(task.calls * task.search.best_seconds(), &task);
  }
  std::ranges::stable_sort(changed, std::greater{}, &std::pair<double, Task*>::first);
  for (const auto& [seconds, task] : changed) {
    if (Evaluator::sustained_round_seconds(*task).value_or(never) > run_.budget().left()) continue;
    const TimingLock lock = run_.evaluator().lock_device();
    run_.evaluator().sustained_round(*task);
  }
} catch (const Abandoned&) {
  // The other rows keep the times of their last final round.
}

}  // namespace tilefit
