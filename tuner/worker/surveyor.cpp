#include "tuner/worker/surveyor.hpp"

#include <set>

#include "kernels/core/portfolio.hpp"

namespace tilefit {
namespace {

// What the host takes to enqueue one of our plans, with room to spare.
constexpr double head_start_for_each_call = 25e-6;

}  // namespace

Failure Surveyor::verify(const Choice& choice, const std::vector<Problem>& problems, Memory workspace) {
  std::erase_if(fixtures_, [&](const auto& entry) { return entry.first.type != problems.at(0).type; });
  for (const Problem& problem : problems) {
    std::unique_ptr<Fixture>& fixture = fixtures_[problem];
    if (!fixture) fixture = std::make_unique<Fixture>(problem, Check::full_size, compiler_, queue_);
    const std::vector<Launch> launches = launches_of(choice, {problem, compiler_.device().info()});
    if (launches.empty()) return Outcome{Outcome::Kind::rejected, "its rules refuse " + describe(problem)};
    std::set<TermSet> verified;
    for (const Launch& launch : launches) {
      if (!verified.insert(terms_in(launch.counts)).second && &launch != &launches.back()) continue;
      const std::unique_ptr<Plan> plan = build_plan(launch.choice, problem, {compiler_});
      const Mistake mistake = fixture->verify([&](const Operands& operands) {
        if (plan->workspace_bytes() > 0) queue_.fill(workspace, poison_byte, plan->workspace_bytes());
        plan->enqueue(queue_, operands.with(workspace));
      });
      if (mistake) return Outcome{Outcome::Kind::wrong_answer, fmt::format("on {}, {}", describe(problem), *mistake)};
    }
  }
  return std::nullopt;
}

std::vector<double> Surveyor::time(const Survey& survey, const Stopwatch& stopwatch, OperandPool& pool,
                                   Memory workspace) {
  const double end = now() + survey.seconds;
  std::vector<double> seconds(survey.runs.size());
  for (size_t i = 0; i < seconds.size() && now() < end; ++i) {
    const Survey::Run& run = survey.runs[i];
    Problem planned = run.problem;
    planned.align = run.align;
    std::unique_ptr<Plan> plan;
    try {
      plan = build_plan(run.choice, planned, {compiler_});
    } catch (const Error& error) {
      if (error.fault() != Fault::unsupported) throw;
      continue;
    }
    const BySlot<Layout> layouts = layouts_for(run.problem);
    const auto time_calls = [&](double head_start) {
      std::vector<Operands> calls(run.calls);
      for (Operands& operands : calls) {
        operands = pool.next(run.problem, layouts).with(workspace);
        pool.refresh(run.problem, operands);
      }
      return stopwatch.time(
          [&] {
            for (const Operands& operands : calls) plan->enqueue(queue_, operands);
          },
          head_start);
    };
    warm_up_.repeat_if_idle(compiler_.device().info(), [&] { time_calls(0); });
    seconds[i] = time_calls(head_start_for_each_call * (run.calls + 1)) / run.calls;
    warm_up_.note_busy();
  }
  return seconds;
}

void Surveyor::prepare(const Choice& member, const Problem& family, const Path& cache, const Registry& registry) {
  const DeviceInfo& device = compiler_.device().info();
  if (!checked_) checked_.emplace(compiler_.device(), cache);
  if (!compiler_.cache().folder().empty()) {
    std::vector<PlanPart> parts;
    build_plan(member, family, {.compiler = compiler_, .parts = &parts});
    compiler_.save_all();
    for (const PlanPart& part : parts) {
      for (const UsedKernel& used : part.kernels) compiler_.copy_to(checked_->compiler().cache(), *used.program);
    }
  }
  checked_->build(member, family, default_workspace_limit(device), false);

  Request scaling{.problem = family, .alpha = 0, .beta = 2};
  if (family.op->simplify != nullptr) family.op->simplify(scaling);
  if (scaling.problem != family)
    checked_->build(default_choices(registry, {scaling.problem, device}).at(0), scaling.problem,
                    default_workspace_limit(device), false);
  if (!checked_->cache_failure().empty()) fail(Fault::unsupported, "{}", checked_->cache_failure());
}

}  // namespace tilefit
