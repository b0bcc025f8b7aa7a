#include "tuner/run/run_log.hpp"

#include "base/error.hpp"
#include "dispatch/select/stored.hpp"
#include "dispatch/select/stored_winners.hpp"

namespace tilefit {
namespace {

constexpr size_t seeds_of_each_kind = 4;
// Ahead of all other databases.
constexpr int own_precedence = -1;

db::TrialRow trial_row(const DeviceInfo& device, const Choice& choice, const Outcome& outcome, const char* stage) {
  db::TrialRow row{row_of(choice, device), stage, std::string(name_of(outcome.kind)), {}, {}, outcome.detail};
  if (outcome.is_measured()) {
    row.seconds = outcome.seconds;
    row.spread = outcome.spread;
  }
  return row;
}

}  // namespace

RunLog::RunLog(const DeviceInfo& device, const TuneSettings& settings)
    : device_(device),
      settings_(settings),
      device_row_(row_of(device)),
      result_store_(*settings.result_store),
      catalog_(load_catalog(settings.other_databases, settings.builtin)) {
  RunStart start =
      result_store_.begin_run(device_row_, {TILEFIT_VERSION, std::string(name_of(settings.strategy)),
                                            static_cast<std::int64_t>(settings.seed), settings.budget_seconds});
  run_ = start.run;
  ceilings_ = std::move(start.ceilings);
  catalog_.add(std::move(start.winners), std::move(start.quarantine), own_precedence);
  for (const Winner& winner : catalog_.winners) {
    if (winner.precedence == own_precedence && has_identity_of(winner.row.device, device_))
      incumbents_[winner.problem] = &winner.row;
  }
}

std::optional<Choice> RunLog::usable(const db::ChoiceRow& row, const Problem& problem) const {
  try {
    Choice choice = choice_of(*settings_.registry, row);
    if (!choice.variant->is_library() && check_choice(choice, {problem, device_})) return choice;
  } catch (const Error&) {
    // From another release.
  }
  return std::nullopt;
}

// Each run verifies them anew, as they may have been replaced; but not one that has failed.
void RunLog::offer_libraries(Task& task, const std::vector<db::TrialRow>& trials) const {
  const Setting setting{task.problem, device_};
  for (const Variant* variant : *settings_.registry) {
    if (!variant->is_library() || !variant->check({}, setting) || !variant->worth_trying({}, setting)) continue;
    const bool has_failed = std::ranges::any_of(trials, [&](const db::TrialRow& trial) {
      return trial.choice.kernel == variant->name() && outcome_kind(trial.outcome) != Outcome::Kind::measured;
    });
    if (!has_failed || settings_.retry_failures) task.untried_libraries.push_back({variant});
  }
}

void RunLog::recall(Task& task) {
  const db::ProblemRow problem = row_of(task.problem);
  if (const auto stored = incumbents_.find(task.problem); stored != incumbents_.end()) {
    task.incumbent = usable(stored->second->choice, task.problem);
    task.stored_library = stored->second->library;
  }

  const auto [trials, candidates, elsewhere] = result_store_.recall(device_row_, problem);
  if (settings_.kernels == Kernels::any && task.calls > 0) offer_libraries(task, trials);

  std::vector<Timed> stale;
  for (const db::TrialRow& trial : trials) {
    std::optional<Choice> choice = usable(trial.choice, task.problem);
    const Outcome outcome{outcome_kind(trial.outcome), trial.detail, trial.seconds.value_or(0),
                          trial.spread.value_or(0)};
    if (!choice || (outcome.is_measured() ? !(outcome.seconds > 0) : settings_.retry_failures)) continue;
    if (trial.choice.source_hash == source_hash_of(*choice, device_.software.backend)) {
      task.search.record(*choice, outcome);
    } else if (outcome.is_measured() && trial.stage == "screen") {
      stale.push_back({std::move(*choice), outcome.seconds});
    }
  }

  std::ranges::stable_sort(stale, {}, &Timed::seconds);
  for (size_t i = 0; i < std::min(stale.size(), 2 * seeds_of_each_kind); ++i) task.search.offer(stale[i].choice);
  for (const db::ChoiceRow& row : candidates) {
    if (const std::optional<Choice> choice = usable(row, task.problem)) task.search.offer(*choice);
  }

  const Proposals proposals = rank_winners(catalog_, *settings_.registry, {task.problem, device_});
  for (size_t i = 0; i < std::min(proposals.candidates.size(), seeds_of_each_kind); ++i)
    task.search.offer(proposals.candidates[i].choice);
  for (size_t i = 0; i < std::min(elsewhere.size(), 2 * seeds_of_each_kind); ++i) {
    // Another kind of device needs another kind of kernel.
    const std::optional<Choice> choice = usable(elsewhere[i].choice, task.problem);
    if (choice && choice->variant->suits({task.problem, device_})) task.search.offer(*choice);
  }
}

void RunLog::add_trial(Task& task, const Choice& choice, const Outcome& outcome, const char* stage) {
  result_store_.add_trial(run_, row_of(task.problem), trial_row(device_, choice, outcome, stage));
  if (!choice.variant->is_library()) return task.search.record(choice, outcome);
  std::erase_if(task.libraries, [&](const Timed& library) { return library.choice == choice; });
  if (outcome.is_measured()) task.libraries.push_back({choice, outcome.seconds});
  task.stored_library = {};
}

void RunLog::promote(Task& task, const Champion& winner, const std::vector<std::pair<Choice, Outcome>>& final_round) {
  std::vector<db::TrialRow> rows;
  for (const auto& [choice, outcome] : final_round) {
    rows.push_back(trial_row(device_, choice, outcome, "final"));
    if (!choice.variant->is_library()) task.search.record(choice, outcome);
  }
  result_store_.promote(run_,
                        {device_row_, row_of(task.problem), row_of(winner.choice, device_), "tuned", winner.seconds,
                         winner.spread, winner.default_seconds, winner.library},
                        rows);
  task.winner = winner;
  task.incumbent = winner.choice;
}

}  // namespace tilefit
