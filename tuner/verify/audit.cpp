#include "tuner/verify/audit.hpp"

#include "base/error.hpp"
#include "db/store.hpp"
#include "dispatch/select/bans.hpp"
#include "dispatch/select/stored.hpp"
#include "tuner/run/result_store.hpp"
#include "tuner/run/timing_lock.hpp"

namespace tilefit {

Auditor::Auditor(const DeviceInfo& device, const WorkerSettings& worker, const Registry& registry,
                 std::function<void(const std::string&)> warn)
    : device_(device),
      registry_(registry),
      warn_(std::move(warn)),
      worker_(worker, device, exchange_.path(), [] { return false; }) {}

Outcome Auditor::examine(const Winner& winner) {
  Choice choice;
  try {
    choice = choice_of(registry_, winner.row.choice);
  } catch (const Error& error) {
    return {Outcome::Kind::rejected, error.what()};
  }
  return examine(winner.problem, choice);
}

Outcome Auditor::examine(const Problem& problem, const Choice& choice) {
  try {
    const Verdict verdict = check_choice(choice, {problem, device_});
    require(static_cast<bool>(verdict), "{}", verdict.reason);
    require_room_for(problem, device_);
    const TimingLock lock = TimingLock::for_measuring(device_, warn_);  // It would disturb a tuner.
    if (Failure failure = worker_.check_ragged(problem, choice)) return *failure;
    return worker_.screen(problem, choice, {.is_baseline = true});
  } catch (const Error& error) {
    if (error.fault() == Fault::no_device) throw;
    return {Outcome::Kind::rejected, error.what()};
  }
}

void audit(const DeviceInfo& device, const std::vector<const Winner*>& winners, const AuditSettings& settings,
           const std::function<void(const Audited&)>& report) {
  db::Store store = db::Store::open_for_writing(settings.database, wait_aloud(settings.database, settings.warn));
  Auditor auditor(device, settings.worker, *settings.registry, settings.warn);
  std::optional<db::Id> run;
  for (const Winner* winner : winners) {
    const Outcome outcome = auditor.examine(*winner);
    db::QuarantineRow entry{row_of(device), winner->row.problem, winner->row.choice};
    if (outcome.kind == Outcome::Kind::rejected) {
      report({*winner, Finding::skipped, outcome.detail});
    } else if (outcome.is_measured()) {
      store.release(entry);
      lift_bans(settings.cache, choice_of(*settings.registry, entry.choice), device);
      report({*winner, Finding::passed, ""});
    } else {
      entry.reason = describe(outcome);
      store.quarantine(entry);
      // The search must not take an earlier, good trial's word for it.
      if (!run) run = store.begin_run(entry.device, {TILEFIT_VERSION, "verify"});
      store.add_trial(*run, entry.problem,
                      {row_of(choice_of(*settings.registry, entry.choice), device),
                       "verify",
                       std::string(name_of(outcome.kind)),
                       {},
                       {},
                       outcome.detail});
      report({*winner, Finding::quarantined, entry.reason});
    }
  }
}

}  // namespace tilefit
