#include "tuner/worker/candidate_runner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/libraries/library_variant.hpp"
#include "tuner/measure/delay.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit {
namespace {

using Kind = Outcome::Kind;

// Long enough to load the device, yet so short that all finalists run at one clock.
constexpr double final_sample_seconds = 8e-3;

}  // namespace

// CPU drivers take seconds to give a binary, and keep a cache of their own that all workers share.
CandidateRunner::CandidateRunner(std::unique_ptr<ProgrammableDevice> device, const Path& exchange, Clock clock)
    : device_(std::move(device)), compiler_(*device_, BinaryCache(on_cpu() ? Path() : exchange)), clock_(clock) {}

std::unique_ptr<Plan> CandidateRunner::plan_for(const Problem& problem, const Choice& choice) {
  if (++plans_built_ % 256 == 0) compiler_.drop_unused();
  std::unique_ptr<Plan> plan = build_plan(choice, problem, {compiler_});
  compiler_.save_all();
  return plan;
}

// One that only compiles may have none.
Queue& CandidateRunner::queue() {
  if (!queue_) queue_ = device_->make_queue();
  return *queue_;
}

// OpenCL tells of spills when it compiles, and CUDA only when a plan has loaded the kernel.
Failure CandidateRunner::reject_if_spilling(const Problem& problem, const Choice& choice) {
  const std::unique_ptr<Plan> plan = build_plan(choice, problem, {compiler_});
  const Source source = choice.variant->source(choice.config, {problem, device_->info()});
  const Size spilled = source.files.empty() ? 0 : compiler_.program(source)->spill_bytes();
  if (spilled <= tolerated_spill_bytes) return std::nullopt;
  return Outcome{Kind::rejected, fmt::format("it spills {} bytes of registers", spilled)};
}

Failure CandidateRunner::compile(const Problem& problem, const Choice& choice, bool is_baseline) {
  const std::unique_ptr<Plan> plan = plan_for(problem, choice);
  if (Failure failure = is_baseline ? std::nullopt : reject_if_spilling(problem, choice)) return failure;
  // A CPU driver compiles most at the first launch. On other devices a launch would disturb the measurements.
  return on_cpu() ? check_ragged(problem, choice) : std::nullopt;
}

Failure CandidateRunner::check_ragged(const Problem& problem, const Choice& choice) {
  const Mistake mistake = check_on_ragged_sizes(choice, problem, {compiler_}, queue());
  return mistake ? Failure({Kind::wrong_answer, *mistake}) : std::nullopt;
}

void CandidateRunner::load(const Problem& problem) {
  fixture_.reset();  // First, so that two problems never have to fit together.
  surveyor_.reset();
  if (!OperandPool::serves(problem, device_->info())) pool_.reset();
  workspace();
  stopwatch();
  fixture_ = std::make_unique<Fixture>(problem, Check::full_size, compiler_, queue());
}

const Stopwatch& CandidateRunner::stopwatch() {
  if (!stopwatch_ && clock_ != nullptr) stopwatch_ = Stopwatch::by_host_clock(queue(), clock_);
  if (!stopwatch_) stopwatch_ = device_stopwatch(compiler_, queue());
  return *stopwatch_;
}

Memory CandidateRunner::workspace() {
  if (!workspace_) workspace_ = device_->allocate(default_workspace_limit(device_->info()));
  return workspace_.get();
}

OperandPool& CandidateRunner::pool_for(Type type) {
  if (!pool_ || pool_->type() != type) pool_.emplace(compiler_, queue(), type);
  return *pool_;
}

Surveyor& CandidateRunner::surveyor() {
  if (!surveyor_) surveyor_.emplace(compiler_, queue());
  return *surveyor_;
}

Failure CandidateRunner::admit(const Choice& choice, const std::vector<Problem>& problems) {
  if (Failure failure = reject_if_spilling(problems.at(0), choice)) return failure;
  return surveyor().verify(choice, problems, workspace());
}

std::vector<double> CandidateRunner::survey(const Survey& survey) {
  return surveyor().time(survey, stopwatch(), pool_for(survey.runs.at(0).problem.type), workspace());
}

void CandidateRunner::build(const Choice& choice) {
  choice_ = choice;
  plan_ = plan_for(fixture_->problem(), choice);
}

void CandidateRunner::enqueue(const Plan& plan, const Operands& operands) {
  plan.enqueue(queue(), operands.with(workspace_.get()));
  warm_up_.note_busy();
}

void CandidateRunner::warm_up(const Plan& plan) { warm_up_.repeat_if_idle(device_->info(), sampler_for(plan, 5e-3)); }

Sampler CandidateRunner::sampler_for(const Plan& plan, double least_sample_seconds) {
  const Problem& problem = fixture_->problem();
  Operands operands = fixture_->operands();
  if (problem.uplo != Uplo::full) operands.beta = 1;  // A triangle is only ever updated, never replaced.
  // A triangle's inputs are a panel that has just been written, so they rightly stay in the cache.
  if (!on_cpu() && problem.uplo == Uplo::full && OperandPool::serves(problem, device_->info())) {
    return {stopwatch(),
            [this, &plan, &problem, &pool = pool_for(problem.type), layouts = layouts_for(problem)] {
              enqueue(plan, pool.next(problem, layouts));
            },
            nullptr, least_sample_seconds};
  }
  std::function<void()> reset;
  if (fixture_->is_in_place()) reset = [this] { fixture_->reset_output(); };
  return {stopwatch(), [this, &plan, operands] { enqueue(plan, operands); }, reset, least_sample_seconds};
}

// A small launch first: the whole problem could keep a slow candidate busy for minutes, or trip a display's watchdog.
Failure CandidateRunner::drop_if_hopeless(double best_seconds) {
  const Problem& problem = fixture_->problem();
  const std::unique_ptr<Plan> part = plan_for(problem.op->fraction(problem), on_other_sizes(choice_));
  warm_up(*part);
  Sampler sample = sampler_for(*part, 0);
  const double limit = 0.5 * best_seconds + 1e-3;
  double seconds = sample();
  if (seconds > limit) seconds = sample();  // The first launch may have loaded the program.
  if (best_seconds == 0 || seconds <= limit) return std::nullopt;
  return Outcome{Kind::rejected,
                 fmt::format("a small part of the problem took {:.3g} s; the best takes {:.3g} s for all of it",
                             seconds, best_seconds)};
}

Outcome CandidateRunner::verify_and_time(double best_seconds) {
  double quickest = never;
  const Mistake mistake = fixture_->verify([&](const Operands& operands) {
    if (plan_->workspace_bytes() > 0) queue().fill(workspace_.get(), poison_byte, plan_->workspace_bytes());
    quickest = std::min(quickest, stopwatch().time([&] { enqueue(*plan_, operands); }));
  });
  if (mistake) return {Kind::wrong_answer, *mistake};

  // Runs that are long enough were samples already. A candidate that is clearly behind needs only one.
  constexpr double long_enough = 20e-3;
  Sampler sample = sampler_for(*plan_, 5e-4);
  Samples samples{quickest > long_enough ? quickest : sample()};
  if (best_seconds == 0 || samples[0] < 1.25 * best_seconds) {
    while (samples.size() < (quickest > long_enough ? 3U : 5U)) samples.push_back(sample());
  }
  const Summary summary = summarise(samples);
  return {Kind::measured, "", summary.median, summary.spread};
}

Outcome CandidateRunner::screen(const Yardsticks& yardsticks) {
  if (Failure failure = yardsticks.is_baseline ? std::nullopt : reject_if_spilling(fixture_->problem(), choice_))
    return *failure;
  if (Failure failure = drop_if_hopeless(yardsticks.is_baseline ? 0 : yardsticks.best_seconds)) return *failure;
  Outcome outcome = verify_and_time(yardsticks.best_seconds);
  if (!outcome.is_measured() || outcome.seconds >= yardsticks.roofline_seconds) return outcome;

  // Too good to be true, unless the operands sit in a cache. What the timed calls left must be right as well.
  fixture_->reset_output();
  for (int i = 0; i < (fixture_->is_in_place() ? 1 : 3); ++i) enqueue(*plan_, fixture_->operands());
  if (!(fixture_->error() <= error_limit)) return {Kind::wrong_answer, "it is wrong when it is run again"};
  Outcome again = verify_and_time(0);
  if (again.is_measured()) again.detail = "above the roofline, so verified and timed twice";
  return again;
}

std::vector<Samples> CandidateRunner::final_round(const std::vector<Choice>& choices, RaceLength length) {
  std::vector<std::unique_ptr<Plan>> plans;
  std::vector<std::function<double()>> runners;
  runners.reserve(choices.size());
  for (const Choice& choice : choices) {
    runners.emplace_back(sampler_for(*plans.emplace_back(plan_for(fixture_->problem(), choice)), final_sample_seconds));
  }
  warm_up(*plans.front());
  return race(runners, length, clock_ != nullptr ? clock_ : now);
}

}  // namespace tilefit
