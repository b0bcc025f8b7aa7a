#include "kernels/check/plan_check.hpp"

#include "device/forwarding_queue.hpp"
#include "kernels/check/known_answers.hpp"

namespace tilefit {
namespace {

// A size up to this is checked at about this, which takes a small fraction of the time.
constexpr Size small_size = 36;

class WatchedQueue final : public ForwardingQueue {
 public:
  using ForwardingQueue::ForwardingQueue;

  void launch(const Kernel& kernel, Size groups, int group_size, std::span<const Argument> arguments) override {
    launched_.insert(kernel.handle);
    ForwardingQueue::launch(kernel, groups, group_size, arguments);
  }

  bool has_launched(const UsedKernel& used) const { return launched_.contains(used.kernel->handle); }

 private:
  std::unordered_set<const void*> launched_;
};

// Where long loops go wrong, no small problem can vouch for a large one.
Problem first_probe(Setting setting) {
  const Problem& problem = setting.problem;
  if (setting.device.cuts_loops_short && problem.op->flops(problem) > 0) return problem;
  Problem probe = problem.op->ragged(problem);
  for (Size Problem::*size : {&Problem::m, &Problem::n, &Problem::k}) {
    if (problem.*size <= small_size) probe.*size = std::min(probe.*size, with_rest_of(probe.*size, small_size));
  }
  return probe;
}

}  // namespace

std::vector<Problem> probes_for(Setting setting) {
  const Problem& problem = setting.problem;
  std::vector<Problem> probes{first_probe(setting)};
  if (problem.op->ragged(problem) != probes.front()) probes.push_back(problem.op->ragged(problem));
  if (problem.op->further_ragged != nullptr) probes.push_back(problem.op->further_ragged(problem));
  return probes;
}

std::vector<PlanPart> distinct_parts(const std::vector<PlanPart>& parts, const DeviceInfo& device) {
  std::vector<PlanPart> distinct;
  for (const PlanPart& part : parts) {
    const bool is_known = std::ranges::any_of(distinct, [&](const PlanPart& known) {
      return known.kernels == part.kernels && known.choice == part.choice &&
             first_probe({known.problem, device}) == first_probe({part.problem, device});
    });
    if (!is_known) distinct.push_back(part);
  }
  return distinct;
}

PartCheck check_part(const PlanPart& part, Compiler& compiler, Queue& queue) {
  WatchedQueue watched(queue);
  std::vector<PlanPart> built;
  PartCheck check;
  auto idle = part.kernels.begin();
  for (const Problem& probe : probes_for({part.problem, compiler.device().info()})) {
    // The handle's own limit could keep a kernel out of the probe that its problem has.
    const std::unique_ptr<Plan> plan = build_plan(part.choice, probe, {.compiler = compiler, .parts = &built});
    if (const Mistake mistake = check_known_answers(*plan, probe, compiler.device(), watched))
      return {fmt::format("on {}, {}", describe(probe), *mistake)};
    idle = std::ranges::find_if(part.kernels, [&](const UsedKernel& used) { return !watched.has_launched(used); });
    if (idle == part.kernels.end()) break;
  }
  if (idle != part.kernels.end()) fail(Fault::unsupported, "no check reaches its kernel {}", idle->name);
  for (const PlanPart& within : built) {
    for (const UsedKernel& used : within.kernels) {
      if (watched.has_launched(used)) check.programs.insert(used.program);
    }
  }
  return check;
}

}  // namespace tilefit
