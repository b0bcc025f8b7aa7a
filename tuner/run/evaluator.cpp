#include "tuner/run/evaluator.hpp"

#include <fmt/format.h>

#include "kernels/libraries/library_variant.hpp"

namespace tilefit {
namespace {

constexpr size_t most_challengers = 3;
// A screening time this far behind the best is not explained by noise.
constexpr double challenger_margin = 1.12;
// A library may take seconds to load or to compile.
constexpr double least_seconds_for_libraries = 8;

// See SustainedRounds. An H200 sets its clock by its power about ten times a second, and needs up to two such steps.
constexpr RaceLength sustained_length{.least_rounds = 3, .most_rounds = 3, .turn_seconds = 0.25};

// Those that the application got before the run or gets now, and the fastest others that are near our best.
std::vector<Timed> library_finalists(const Task& task, size_t challengers) {
  std::vector<Timed> libraries = task.libraries;
  std::ranges::stable_sort(libraries, {}, &Timed::seconds);
  std::vector<Timed> chosen;
  for (size_t place = 0; place < libraries.size(); ++place) {
    const std::string name = name_of_way(libraries[place].choice);
    if (name == task.served_library.name || (task.winner && name == task.winner->library.name) ||
        (place < challengers && libraries[place].seconds <= challenger_margin * task.search.best_seconds()))
      chosen.push_back(libraries[place]);
  }
  return chosen;
}

// See Champion::before_seconds. Where the served kernel has failed, an application got the default.
double seconds_before(const Task& task, const Champion& champion,
                      const std::vector<std::pair<Choice, Outcome>>& round) {
  const Summary after{champion.served_seconds(), champion.library ? champion.library.spread : champion.spread};
  std::optional<Summary> before;
  if (const db::LibraryRow& library = task.served_library) {
    if (library.name == champion.library.name) return after.median;
    before = {library.seconds, library.spread};
  }
  for (const auto& [choice, outcome] : round) {
    if (task.served_library ? choice.variant->is_library() && name_of_way(choice) == task.served_library.name
                            : choice == task.served)
      before = {outcome.seconds, outcome.spread};
  }
  if (!before && champion.default_seconds) before = {*champion.default_seconds, champion.spread};
  return before && differ(*before, after) ? before->median : after.median;
}

}  // namespace

Evaluator::Evaluator(const DeviceInfo& device, const TuneSettings& settings, const Budget& budget, RunLog& log,
                     const Path& exchange)
    : device_(device),
      settings_(settings),
      budget_(budget),
      log_(log),
      worker_(settings.worker, device, exchange, [this] { return gives_up(); }) {}

void Evaluator::warn_once(const std::string& kind, const std::string& text) {
  if (warned_.insert(kind).second) settings_.warn(fmt::format("{} {}", device_.id, text));
}

void Evaluator::warn_if_wrong(const Problem& problem, const Choice& choice, const Outcome& outcome) {
  if (outcome.kind != Outcome::Kind::wrong_answer) return;
  warn_once("wrong", fmt::format("ran a candidate that gave a wrong answer, which is recorded and ruled out: {}, {} {}",
                                 describe(problem), choice.variant->name(), describe_config(choice)));
}

void Evaluator::report(const Task& task, bool promoted) const {
  settings_.progress({device_, task.problem, task.trials, promoted ? task.winner->seconds : task.search.best_seconds(),
                      std::max(0.0, budget_.left()), promoted});
}

// The grace after Ctrl-C is for promoting what has been found.
bool Evaluator::gives_up() const { return budget_.overrun() || (budget_.interrupted() && !has_unpromoted_); }

// Waiting a little is usual where several devices are tuned at once.
TimingLock Evaluator::lock_device() {
  const auto notice = notice_after(std::clamp(budget_.left() / 2, 1.0, 15.0), [this] {
    warn_once("lock", "is waiting for another tilefit process, or for another device's compilers");
  });
  return TimingLock::for_measuring(device_.unit, [&] {
    notice();
    if (gives_up()) throw Abandoned{};
  });
}

Ceilings Evaluator::measure_ceilings() {
  const std::variant<Ceilings, Outcome> measured = worker_.ceilings();
  if (const auto* ceilings = std::get_if<Ceilings>(&measured)) {
    log_.set_ceilings(*ceilings);
    return *ceilings;
  }
  warn_once("ceilings", "is tuned without its ceilings: " + std::get<Outcome>(measured).detail);
  return {};
}

Failure Evaluator::check_ragged(const Task& task, const Choice& choice) {
  const std::string key = describe(task.problem.op->ragged(task.problem)) + text_of(on_other_sizes(choice)).joined();
  if (passed_ragged_.contains(key)) return std::nullopt;
  Failure failure = worker_.check_ragged(task.problem, choice);
  if (!failure) passed_ragged_.insert(key);
  return failure;
}

void Evaluator::screen(Task& task, const CompileJob& job) {
  const double best = task.search.best_seconds();
  Outcome outcome = job.failure ? *job.failure
                                : worker_.screen(task.problem, job.choice,
                                                 {best == never ? 0 : best, task.roofline_seconds, job.is_baseline});
  // Others will be dropped as hopeless beside a far faster one, so that one must be sure to stand.
  if (outcome.is_measured() && outcome.seconds < 0.7 * best) outcome = check_ragged(task, job.choice).value_or(outcome);
  log_.add_trial(task, job.choice, outcome);
  ++task.trials;
  if (outcome.is_measured() && outcome.seconds < 1.02 * best) task.has_challenger = has_unpromoted_ = true;
  warn_if_wrong(task.problem, job.choice, outcome);
  report(task, false);
}

void Evaluator::screen_libraries(Task& task) {
  while (!task.untried_libraries.empty() && budget_.left() >= least_seconds_for_libraries) {
    const Choice library = task.untried_libraries.front();
    task.untried_libraries.erase(task.untried_libraries.begin());
    const Failure failure = check_ragged(task, library);
    if (failure && failure->kind == Outcome::Kind::rejected) continue;  // It is not installed, or lacks the type.
    // One that is clearly behind another needs only one sample.
    const double best = task.libraries.empty() ? 0 : std::ranges::min(task.libraries, {}, &Timed::seconds).seconds;
    const Outcome outcome =
        failure ? *failure : worker_.screen(task.problem, library, {best, task.roofline_seconds, true});
    if (outcome.kind != Outcome::Kind::rejected) log_.add_trial(task, library, outcome);
  }
}

// The holder comes first. Each will serve the problem's neighbours too, so each must pass on ragged sizes.
std::vector<Choice> Evaluator::finalists(Task& task, size_t challengers) {
  while (true) {
    std::vector<Choice> choices = task.baselines();
    std::erase_if(choices, [&](const Choice& choice) {
      const Outcome* outcome = task.search.outcome_of(choice);
      return outcome == nullptr || !outcome->is_measured();
    });
    for (const auto& [choice, seconds] : task.search.leaders(challengers)) {
      if (seconds <= challenger_margin * task.search.best_seconds() && std::ranges::count(choices, choice) == 0) {
        choices.push_back(choice);
      }
    }
    const auto passes = [&](const Choice& choice) {
      const Failure failure = check_ragged(task, choice);
      if (failure) log_.add_trial(task, choice, *failure, "final");
      return !failure;
    };
    if (std::ranges::all_of(choices, passes)) return choices;
  }
}

double Evaluator::final_round_seconds(const Task& task) const {
  const double best = task.search.best_seconds();
  return best == never ? 0 : 0.2 + 5 * (most_challengers + 1) * best;
}

void Evaluator::final_round(Task& task, double seconds) { hold_round(task, most_challengers, {.seconds = seconds}); }

double Evaluator::sustained_round_seconds(size_t kernels, double call_seconds) {
  return sustained_length.most_rounds * static_cast<double>(kernels) * (sustained_length.turn_seconds + call_seconds);
}

// A call that outlasts a turn was timed under sustained load already. A stored time of a library cannot be held against
// a sustained one.
std::optional<double> Evaluator::sustained_round_seconds(const Task& task) {
  const Champion& winner = task.winner.value();
  const std::vector<Timed> libraries = library_finalists(task, 0);
  const auto is_served = [&](const Timed& library) { return name_of_way(library.choice) == task.served_library.name; };
  if (winner.served_seconds() >= sustained_length.turn_seconds) return std::nullopt;
  if (task.served_library && std::ranges::none_of(libraries, is_served)) return std::nullopt;
  return sustained_round_seconds(task.baselines().size() + libraries.size(), winner.before_seconds);
}

void Evaluator::sustained_round(Task& task) { hold_round(task, 0, sustained_length); }

void Evaluator::hold_round(Task& task, size_t challengers, RaceLength length) {
  std::vector<Choice> choices = finalists(task, challengers);
  if (choices.empty()) return;
  double round_seconds = 0;
  for (const Choice& choice : choices) round_seconds += length.turn_seconds + task.search.outcome_of(choice)->seconds;
  const auto own = std::ssize(choices);
  for (const Timed& library : library_finalists(task, challengers)) {
    choices.push_back(library.choice);
    round_seconds += length.turn_seconds + library.seconds;
  }
  const auto result = worker_.final_round(task.problem, choices, length, round_seconds);

  if (const auto* failure = std::get_if<Outcome>(&result)) {
    // One of them fails now and then. Alone, each shows whether it is the one.
    bool found = false;
    for (const Choice& choice : choices) {
      const auto alone = worker_.final_round(task.problem, {choice}, length, round_seconds);
      if (const auto* its_failure = std::get_if<Outcome>(&alone)) {
        log_.add_trial(task, choice, *its_failure, "final");
        found = true;
      }
    }
    if (found) return hold_round(task, challengers, length);
    return warn_once("final", fmt::format("lost a final round of {}: {}", describe(task.problem), failure->detail));
  }

  const auto& samples = std::get<std::vector<Samples>>(result);
  // Shorter calls are bound by the host, which our own compilers keep busy.
  if (const auto disturbance = disturbance_in(samples); disturbance && task.search.best_seconds() > 1e-4) {
    warn_once("disturbed", *disturbance + "; winners may not be the fastest");
  }
  const size_t first = winner_of({samples.begin(), samples.begin() + own}, 0);
  const Choice* fallback = task.working_default();
  Champion champion{choices[first]};
  std::vector<std::pair<Choice, Outcome>> round;
  for (size_t i = 0; i < choices.size(); ++i) {
    const Summary summary = summarise(samples[i]);
    round.emplace_back(choices[i], Outcome{Outcome::Kind::measured, "", summary.median, summary.spread});
    if (fallback != nullptr && choices[i] == *fallback) champion.default_seconds = summary.median;
  }
  champion.seconds = round[first].second.seconds;
  champion.spread = round[first].second.spread;
  // A run without libraries keeps the stored one while that is still ahead.
  champion.library = task.stored_library;
  for (const auto& [choice, outcome] : std::span(round).subspan(own)) {
    if (!champion.library || outcome.seconds < champion.library.seconds)
      champion.library = {name_of_way(choice), outcome.seconds, outcome.spread};
  }
  if (champion.library.seconds * library_margin >= champion.seconds) champion.library = {};
  champion.before_seconds = seconds_before(task, champion, round);
  log_.promote(task, champion, round);
  task.has_challenger = has_unpromoted_ = false;
  report(task, true);
}

}  // namespace tilefit
