#include "tuner/portfolio/portfolio_run.hpp"

#include <deque>
#include <future>

#include "dispatch/select/stored_portfolios.hpp"
#include "tuner/portfolio/checks.hpp"
#include "tuner/portfolio/incumbent.hpp"
#include "tuner/portfolio/validation.hpp"

namespace tilefit {
namespace {

constexpr size_t training_shapes = 10 * Training::round_shapes;
// On fewer shapes, a suggestion for a rare kind of them would come too late.
constexpr size_t suggesting_rounds = 4;
// Of all families of one type, and of each.
constexpr size_t test_shapes = 48;
constexpr size_t least_test_shapes = 32;
constexpr int least_timed_test_shapes = 8;
// A run that cannot give each family this much of one compiler's time, or so many programs, takes fewer families.
constexpr double least_compile_seconds = 30;
constexpr double least_programs = 16;
// Configs without a gain after which a run without a budget leaves a family.
constexpr int patience = 40;
// Of a family, compiled before any of them is timed.
constexpr size_t configs_ahead = 20;
// A worker that takes longer gives back what it has, so that the run can end in time.
constexpr double longest_survey_seconds = 2;

// One family's search.
struct Search {
  Search(const RunParts& run, PortfolioResult& its_result, const std::vector<Shape>& shapes, std::uint64_t seed)
      : result(its_result),
        training(result.family, run.device, {shapes.begin(), shapes.begin() + training_shapes}),
        proposer(result.family, run.device, *run.settings.registry, training.problems(suggesting_rounds), seed),
        checks(result.family, run.device, training.problems()) {
    for (const Shape& shape : std::span(shapes).subspan(training_shapes))
      tests.push_back({shape, default_choices(*run.settings.registry, {shape.problem, run.device}).at(0)});
  }

  PortfolioResult& result;
  Training training;
  Proposer proposer;
  Checks checks;
  std::vector<TestShape> tests;
  Incumbent incumbent;
  Failure last_timings;  // Of its further rounds, or against the defaults.
};

// The families of one type are searched side by side, and learn from each other.
class TypeRun {
 public:
  TypeRun(const RunParts& run, std::span<PortfolioResult* const> results) : run_(run) {
    const StoredPortfolios stored(run.log.catalog(), *run.settings.registry, StoredPortfolios::Which::own);
    const size_t shapes = training_shapes + std::max(least_test_shapes, test_shapes / results.size());
    std::vector<std::future<Search>> starting;
    for (PortfolioResult* result : results) {
      // A further run has other shapes, and tries other variations.
      const std::uint64_t seed = ProblemHash{}(result->family) + 7919 * run.settings.seed + 104729 * run.log.run();
      starting.push_back(std::async(std::launch::async, [&run, result, shapes, seed] {
        Random random(seed);
        return Search(run, *result, draw_shapes(result->family, run.device, run.ceilings, shapes, random), seed);
      }));
    }
    for (std::future<Search>& started : starting) {
      Search& search = searches_.emplace_back(started.get());
      const Problem& family = search.result.family;
      for (const Choice& choice : run.log.failures_on(family)) search.proposer.rule_out(choice);
      if (const StoredPortfolios::Found* found = stored.find(family, run.device))
        search.incumbent = Incumbent(found->portfolio, search.proposer);
      for (const Choice& choice : run.log.earlier_members(family)) search.proposer.offer(choice);
    }
  }

  double effort() const {
    return static_cast<double>(searches_.size()) * searches_.front().result.family.op->families->effort;
  }

  // `next` is the type that follows, if one does.
  void run(double end, TypeRun* next) {
    const double start = now();
    const auto after = [&](double share) { return start + share * (end - start); };
    // A CPU's driver takes seconds to give each binary for the cache.
    search(after(0.25), after(on_cpu() ? 0.6 : 0.65));
    if (next != nullptr && !on_cpu()) next->compile_ahead(programs_within(end - now()));
    refine(after(on_cpu() ? 0.7 : 0.9));
    std::vector<std::pair<Portfolio, PortfolioResult*>> kept;
    for (Search& search : searches_) {
      if (std::optional<Portfolio> portfolio = conclude(search))
        kept.emplace_back(std::move(*portfolio), &search.result);
    }
    run_.evaluator.set_has_unpromoted(false);
    for (const auto& [portfolio, result] : kept) prepare(portfolio, *result);
  }

 private:
  bool on_cpu() const { return run_.device.kind == DeviceKind::cpu; }

  std::string program_of(const Choice& choice, const Problem& problem) const {
    return choice.variant->source(choice.config, {problem, run_.device}).key();
  }

  // The more shapes one serves, the earlier.
  std::vector<Choice> members_of_all() const {
    std::vector<std::pair<int, Choice>> tally;
    for (const Search& search : searches_) {
      for (const auto& [shapes, choice] : search.training.shapes_served()) {
        const auto known = std::ranges::find(tally, choice, &std::pair<int, Choice>::second);
        (known != tally.end() ? *known : tally.emplace_back(0, choice)).first += shapes;
      }
    }
    std::ranges::stable_sort(tally, std::greater{}, &std::pair<int, Choice>::first);
    std::vector<Choice> members;
    members.reserve(tally.size());
    for (auto& [shapes, choice] : tally) members.push_back(std::move(choice));
    return members;
  }

  double programs_within(double seconds) const {
    return seconds * run_.pool.lanes() * compiled_programs_ / compile_seconds_;
  }

  // Where programs are slow to compile, a few families get enough of them, and the others wait for the next run.
  size_t families_for(double programs) const {
    return static_cast<size_t>(std::clamp(programs / least_programs, 1.0, static_cast<double>(searches_.size())));
  }

  // For compilers that would be idle while the type before this one ends. The search has twice as long.
  void compile_ahead(double programs) {
    const size_t families = families_for(2 * programs);
    for (size_t i = 0; i < families * configs_ahead && static_cast<double>(i) < programs; ++i) {
      Search& search = searches_[i % families];
      if (std::optional<Choice> choice = search.proposer.next({}, {}))
        run_.pool.submit({search.result.family, std::move(*choice)});
    }
  }

  // Each of the first `families` in turn, so that the compilers have a little more than they can take.
  void feed(size_t families, std::deque<CompileJob>& compiled) {
    const auto has_room = [&] {
      return run_.pool.outstanding() + std::ssize(compiled) < (on_cpu() ? 1 : 2) * run_.pool.lanes();
    };
    if (!has_room()) return;
    const std::vector<Choice> members = members_of_all();
    for (size_t idle = 0; idle < families && has_room();) {
      Search& search = searches_[turn_++ % families];
      const bool is_settled = !run_.settings.budget_seconds && search.training.configs_since_gain() >= patience;
      std::optional<Choice> choice =
          is_settled ? std::nullopt : search.proposer.next(members, search.training.leaders());
      idle = choice ? 0 : idle + 1;
      if (!choice) continue;
      CompileJob job{search.result.family, std::move(*choice)};
      programs_.contains(program_of(job.choice, job.problem)) ? compiled.push_back(std::move(job))
                                                              : run_.pool.submit(std::move(job));
    }
  }

  void feed_defaults(size_t families) {
    std::set<std::string> submitted = programs_;
    for (size_t i = 0; i < families; ++i) {
      for (const auto& [shape, by_default] : searches_[i].tests) {
        if (!submitted.insert(program_of(by_default, shape.problem)).second) continue;
        run_.pool.submit({shape.problem, by_default, true});
        ++compiling_defaults_;
      }
    }
  }

  void collect(double seconds, std::deque<CompileJob>& compiled) {
    for (CompileJob& job : run_.pool.take(seconds)) {
      if (!job.failure) programs_.insert(program_of(job.choice, job.problem));
      compile_seconds_ += job.seconds;
      ++compiled_programs_;
      if (job.is_baseline) {
        --compiling_defaults_;
      } else {
        compiled.push_back(std::move(job));
      }
    }
  }

  // The defaults are compiled once the search has something to hold against them. Without them it would leave nothing,
  // so they may take longer.
  void search(double defaults_at, double end) {
    const double seconds = end - now();
    const auto in_time = [&] { return now() < std::min(compiling_defaults_ > 0 ? never : end, run_.budget.end()); };
    std::deque<CompileJob> compiled;
    size_t families = 0;
    bool has_fed_defaults = false;
    while (in_time()) {
      if (!has_fed_defaults) families = families_for(programs_within(seconds));
      if (now() < end) feed(families, compiled);
      const bool is_idle = run_.pool.outstanding() == 0 && compiled.empty();
      if (!has_fed_defaults && (is_idle || now() > defaults_at)) {
        feed_defaults(families);
        has_fed_defaults = true;
      } else if (is_idle) {
        break;
      }
      // On a CPU nothing may compile during a measurement.
      while (on_cpu() && run_.pool.outstanding() > 0 && in_time()) collect(0.05, compiled);
      collect(compiled.empty() ? 0.05 : 0, compiled);
      for (bool goes_on = true; goes_on && !compiled.empty() && in_time(); goes_on = on_cpu()) {
        evaluate(compiled.front());
        compiled.pop_front();
      }
    }
    run_.pool.cancel();
    collect(0, compiled);
  }

  // The reference is set if a survey fails.
  Timer timer(Failure& failure) {
    return [this, &failure](Survey survey) {
      survey.seconds = std::clamp(run_.budget.left(), 0.2, longest_survey_seconds);
      auto result = run_.evaluator.worker().survey(survey);
      if (auto* seconds = std::get_if<std::vector<double>>(&result)) return std::move(*seconds);
      failure = std::get<Outcome>(result);
      return std::vector<double>();
    };
  }

  void evaluate(const CompileJob& job) {
    Search& search = *std::ranges::find(searches_, job.problem, [](const Search& one) { return one.result.family; });
    Failure failure = job.failure;
    if (!failure) {
      const TimingLock lock = run_.evaluator.lock_device();
      failure = run_.evaluator.worker().admit(job.choice, search.checks.problems_for(job.choice));
      if (!failure && search.training.add(job.choice, timer(failure))) {
        search.incumbent.note_timed(job.choice);
        run_.evaluator.set_has_unpromoted(true);
      }
    }
    if (failure) {
      run_.log.add_failure(job.problem, job.choice, *failure);
      run_.evaluator.warn_if_wrong(job.problem, job.choice, *failure);
      search.incumbent.note_failed(job.choice);
    }
    run_.settings.progress(
        {run_.device, job.problem, ++search.result.trials, never, std::max(0.0, run_.budget.left()), false, true});
  }

  // A round for each family in turn, and at least one.
  void refine(double end) {
    for (bool goes_on = true; std::exchange(goes_on, false);) {
      const double start = now();
      for (Search& search : searches_) {
        if (run_.budget.left() <= 0) return;
        if (search.last_timings || !search.incumbent.may_be_replaced()) continue;
        const TimingLock lock = run_.evaluator.lock_device();
        if (search.training.refine(timer(search.last_timings))) goes_on = true;
      }
      if (now() + (now() - start) > end) return;
    }
  }

  // Gives the portfolio that the family now has, if this run has looked at it. A tie keeps the incumbent, as
  // does a run that was too short to compile it.
  std::optional<Portfolio> conclude(Search& search) {
    PortfolioResult& result = search.result;
    if (search.training.portfolio().members.empty()) {
      if (result.trials >= patience) result.failure = "every candidate failed";
      return std::nullopt;
    }
    if (!search.incumbent.may_be_replaced()) return std::nullopt;
    const TimingLock lock = run_.evaluator.lock_device();
    Failure& failure = search.last_timings;
    std::vector<Portfolio> portfolios{search.training.portfolio()};
    if (const std::optional<Portfolio>& rival = search.incumbent.rival()) portfolios.push_back(*rival);
    std::erase_if(search.tests, [&](const TestShape& test) {
      return !programs_.contains(program_of(test.by_default, test.shape.problem));
    });
    const std::vector<Gain> gains = gains_over_defaults(portfolios, search.tests, run_.device, timer(failure));
    if (failure) result.failure = "its last timings ended as " + describe(*failure);
    if (failure || gains.front().shapes < least_timed_test_shapes) return std::nullopt;

    const size_t best = gains.back().mean >= gains.front().mean ? gains.size() - 1 : 0;
    result.members = static_cast<int>(portfolios[best].members.size());
    result.gain = gains[best].mean;
    result.lowest_gain = gains[best].lowest;
    result.test_shapes = gains[best].shapes;
    result.is_new = best == 0;
    if (result.is_new) run_.log.set_portfolio(portfolios[best], result);
    return portfolios[best];
  }

  void prepare(const Portfolio& portfolio, PortfolioResult& result) {
    if (run_.settings.cache.empty()) return;
    const TimingLock lock = run_.evaluator.lock_device();
    for (const Member& member : portfolio.members) {
      if (const Failure failure = run_.evaluator.worker().prepare(member.choice, portfolio.family, run_.settings.cache))
        return run_.evaluator.warn_once("prepare", "has kernels that are not in the cache: " + failure->detail);
    }
    result.is_prepared = true;
  }

  const RunParts& run_;
  std::deque<Search> searches_;
  size_t turn_ = 0;
  std::set<std::string> programs_;  // That are compiled.
  int compiling_defaults_ = 0;
  double compile_seconds_ = 1;  // Of all those programs, and of one that stands for a first guess.
  int compiled_programs_ = 1;
};

}  // namespace

// Families without a portfolio come first, so that short runs, repeated, reach them all.
void make_portfolios(const RunParts& run, std::vector<PortfolioResult>& results, double end) {
  std::vector<PortfolioResult*> chosen;
  chosen.reserve(results.size());
  for (PortfolioResult& result : results) chosen.push_back(&result);
  std::stable_partition(chosen.begin(), chosen.end(),
                        [&](const PortfolioResult* result) { return !run.log.has_portfolio(result->family); });
  // A run that is too short even for one leaves its time to the other problems, if it has any.
  const double affordable =
      std::max(end < run.budget.end() ? 0.0 : 1.0, (end - now()) * run.pool.lanes() / least_compile_seconds);
  chosen.resize(std::min(chosen.size(), static_cast<size_t>(affordable)));

  std::span rest(chosen);
  const auto take_type = [&]() -> std::unique_ptr<TypeRun> {
    if (rest.empty() || run.budget.left() <= 0) return nullptr;
    const Problem first = rest.front()->family;
    const auto others = std::stable_partition(rest.begin(), rest.end(), [&](const PortfolioResult* result) {
      return result->family.op == first.op && result->family.type == first.type;
    });
    const std::span taken(rest.begin(), others);
    rest = rest.subspan(taken.size());
    return std::make_unique<TypeRun>(run, taken);
  };
  double effort_left = 0;
  for (const PortfolioResult* result : chosen) effort_left += result->family.op->families->effort;
  for (std::unique_ptr<TypeRun> type = take_type(); type != nullptr && run.budget.left() > 0;) {
    std::unique_ptr<TypeRun> next = take_type();
    type->run(now() + (end - now()) * type->effort() / effort_left, next.get());
    effort_left -= type->effort();
    type = std::move(next);
  }
}

}  // namespace tilefit
