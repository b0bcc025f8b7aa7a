#include "tuner/run/run_log.hpp"

#include "base/error.hpp"
#include "dispatch/select/stored.hpp"
#include "dispatch/select/stored_selectors.hpp"
#include "kernels/libraries/library_variant.hpp"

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
  catalog_.add_portfolios(std::move(start.portfolios), own_precedence);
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

std::optional<Candidate> RunLog::served(const Problem& problem) const {
  for (const std::unique_ptr<Selector>& selector : stored_selectors(catalog_, *settings_.registry)) {
    Proposals proposals = selector->propose({problem, device_});
    if (!proposals.candidates.empty()) return std::move(proposals.candidates.front());
  }
  std::vector<Choice> defaults = default_choices(*settings_.registry, {problem, device_}, [this](const Problem& child) {
    std::optional<Candidate> candidate = served(child);
    if (!candidate) fail(Fault::unsupported, "no kernel runs {}", describe(child));
    return std::move(candidate->choice);
  });
  if (defaults.empty()) return std::nullopt;
  return Candidate{std::move(defaults.front())};
}

// Each run verifies them anew, as they may have been replaced; but not one that has failed.
void RunLog::offer_libraries(Task& task, const std::vector<db::TrialRow>& trials) const {
  const Setting setting{task.problem, device_};
  for (const Variant* variant : *settings_.registry) {
    if (!variant->is_library()) continue;
    for (Choice& way : ways_of(*variant)) {
      if (!check_choice(way, setting) || !variant->worth_trying(way.config, setting)) continue;
      const ChoiceText text = text_of(way);
      const bool has_failed = std::ranges::any_of(trials, [&](const db::TrialRow& trial) {
        return trial.choice.kernel == text.kernel && trial.choice.config == text.config &&
               outcome_kind(trial.outcome) != Outcome::Kind::measured;
      });
      if (!has_failed || settings_.retry_failures) task.untried_libraries.push_back(std::move(way));
    }
  }
}

void RunLog::recall(Task& task) {
  const db::ProblemRow problem = row_of(task.problem);
  if (const auto stored = incumbents_.find(task.problem); stored != incumbents_.end()) {
    task.incumbent = usable(stored->second->choice, task.problem);
    task.served_library = task.stored_library = stored->second->library;
  }
  if (std::optional<Candidate> candidate = served(task.problem)) {
    task.served = std::move(candidate->choice);
    task.predicted_seconds = candidate->predicted_seconds;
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

  for (const auto which : {StoredPortfolios::Which::own, StoredPortfolios::Which::related}) {
    const Proposals modelled = StoredPortfolios(catalog_, *settings_.registry, which).propose({task.problem, device_});
    if (modelled.candidates.empty()) continue;
    task.modelled = modelled.candidates.front().choice;
    for (size_t i = 1; i < std::min(modelled.candidates.size(), seeds_of_each_kind); ++i)
      task.search.offer(modelled.candidates[i].choice);
    break;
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
  task.winner = winner;
  task.incumbent = winner.choice;
  task.is_winner_stored = false;
  if (task.calls == 0) {
    for (const db::TrialRow& row : rows) result_store_.add_trial(run_, row_of(task.problem), row);
    return;
  }
  store_winner(task, rows);
  for (const auto& [child, choice] : task.children_in(winner.choice)) {
    if (child->winner && child->winner->choice == *choice && !child->is_winner_stored) store_winner(*child, {});
  }
}

void RunLog::store_winner(Task& task, const std::vector<db::TrialRow>& final_round) {
  const Champion& winner = task.winner.value();
  result_store_.promote(run_,
                        {device_row_, row_of(task.problem), row_of(winner.choice, device_), "tuned", winner.seconds,
                         winner.spread, winner.default_seconds, winner.library},
                        final_round);
  task.is_winner_stored = true;
}

bool RunLog::has_portfolio(const Problem& family) const {
  return std::ranges::any_of(catalog_.portfolios, [&](const StoredPortfolio& stored) {
    return stored.precedence == own_precedence && stored.family == family &&
           has_identity_of(stored.row->device, device_);
  });
}

std::vector<Choice> RunLog::earlier_members(const Problem& family) const {
  std::vector<Choice> choices;
  for (const StoredPortfolio& stored : catalog_.portfolios) {
    if (stored.family != family || !may_serve(hardware_of(stored.row->device), device_.hardware)) continue;
    for (Member& member : portfolio_of(stored, catalog_, *settings_.registry, device_).members)
      choices.push_back(std::move(member.choice));
  }
  return choices;
}

std::vector<Choice> RunLog::failures_on(const Problem& family) const {
  std::vector<Choice> choices;
  if (settings_.retry_failures) return choices;
  for (const db::TrialRow& trial : result_store_.recall(device_row_, row_of(family)).trials) {
    std::optional<Choice> choice = usable(trial.choice, family);
    if (choice && outcome_kind(trial.outcome) != Outcome::Kind::measured && trial.stage != "screen" &&
        trial.choice.source_hash == source_hash_of(*choice, device_.software.backend))
      choices.push_back(std::move(*choice));
  }
  return choices;
}

void RunLog::add_failure(const Problem& family, const Choice& choice, const Outcome& outcome) {
  result_store_.add_trial(run_, row_of(family), trial_row(device_, choice, outcome, "portfolio"));
}

void RunLog::set_portfolio(const Portfolio& portfolio, const PortfolioResult& result) {
  db::PortfolioRow row{device_row_, row_of(portfolio.family), "tuned",
                       result.gain, result.lowest_gain,       result.test_shapes};
  for (const Member& member : portfolio.members) row.members.push_back(row_of(member, device_));
  result_store_.set_portfolio(row);
  std::erase_if(catalog_.portfolios, [&](const StoredPortfolio& stored) {
    return stored.precedence == own_precedence && stored.family == portfolio.family &&
           has_identity_of(stored.row->device, device_);
  });
  catalog_.add_portfolios({std::move(row)}, own_precedence);
}

}  // namespace tilefit
