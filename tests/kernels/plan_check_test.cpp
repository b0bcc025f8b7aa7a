// The check before a kernel's first use reaches every kernel that a plan has.
#include "kernels/check/plan_check.hpp"

#include <doctest/doctest.h>

#include <map>

#include "base/text.hpp"
#include "dispatch/select/dispatcher.hpp"
#include "dispatch/select/stored.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/check/random.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/idle_queue.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/paper_device.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

class NotingQueue final : public IdleQueue {
 public:
  void launch(const Kernel& kernel, Size /*groups*/, int /*size*/, std::span<const Argument> /*arguments*/) override {
    launched.insert(kernel.handle);
  }

  std::unordered_set<const void*> launched;
};

// The probes' operands are as the checks have them: each its own, no better aligned than need be, with a complex beta.
// Gives the number of kernels, which is 0 for a choice that cannot run the problem.
size_t check_reach(const Choice& choice, const Problem& problem, Compiler& compiler) {
  std::vector<PlanPart> parts;
  try {
    build_plan(choice, problem, {.compiler = compiler, .parts = &parts});
  } catch (const Error&) {
    return 0;
  }
  size_t kernels = 0;
  for (const PlanPart& part : distinct_parts(parts, compiler.device().info())) {
    NotingQueue queue;
    const auto is_reached = [&](const UsedKernel& used) { return queue.launched.contains(used.kernel->handle); };
    for (const Problem& probe : probes_for({part.problem, compiler.device().info()})) {
      BySlot<Layout> layouts = layouts_for(probe);
      Operands operands{.beta = {1, 1}};
      for (size_t i = 0; i < slot_count; ++i)
        operands[i] = {&layouts[i], i < slot::c ? probe.align / bytes_of(probe.type) : 0, layouts[i].ld,
                       layouts[i].stride};
      build_plan(part.choice, probe, {compiler})->enqueue(queue, operands);
      if (std::ranges::all_of(part.kernels, is_reached)) break;
    }
    for (const UsedKernel& used : part.kernels) {
      if (!is_reached(used))
        FAIL(describe(part.problem), " ", part.choice.variant->name(), " ", describe_config(part.choice), ": ",
             used.name);
    }
    kernels += part.kernels.size();
  }
  return kernels;
}

Problem random_problem(Random& random) {
  const auto up_to = [&](int most) { return (random.integer(1 << 20) + (1 << 20)) % (most + 1); };
  const auto size = [&](int most_bits) { return Size{1} + up_to(1 << up_to(most_bits)); };
  Problem p;
  do {
    p = usual_problem(operations()[up_to(1) == 0 ? 0 : up_to(static_cast<int>(operations().size()) - 1)],
                      static_cast<Type>(up_to(static_cast<int>(type_facts.size()) - 1)));
  } while (!p.op->types.has(p.type));
  if (p.type == Type::f32) p.math = static_cast<Math>(up_to(2));
  p.n = size(12);
  if (p.op->has_m) p.m = size(12);
  if (p.op->has_k) p.k = size(p.op == ops::gemm ? 17 : 10);
  if (up_to(3) == 0) p.batch = size(8);
  for (const Attribute* attribute : p.op->attributes) {
    const int count = static_cast<int>(attribute->values.size());
    if (p.op->attribute(attribute->name) != nullptr)
      attribute->set(p, attribute->usual + up_to(count - 1 - attribute->usual));
  }
  if (p.transa == Trans::transpose) p.transa = adjoint_in(p.type);
  p.align = std::min(max_align, bytes_of(p.type) << up_to(3));
  return p;
}

// Most mixtures of attributes mean nothing.
Problem valid_problem(Random& random) {
  const Op op = random_problem(random).op;
  for (;;) {
    const Problem p = random_problem(random);
    try {
      require_sensible_sizes(p);
      if (p.op == op) return p;
    } catch (const Error&) {
      // The next one may do.
    }
  }
}

TEST_CASE("the probes launch each kernel of a split product whose blocks are better aligned than the whole") {
  const DeviceInfo info = nvidia_device(90, "cuda");
  PaperDevice device(info);
  Compiler compiler(device, BinaryCache());
  const Problem problem{.math = Math::split, .m = 4099, .n = 1024, .k = 65536, .transa = Trans::transpose};
  const Choice choice = default_choices(built_in_variants(), {problem, info}).at(0);
  const auto workspace_within = [&](Size limit) {
    return build_plan(choice, problem, {.compiler = compiler, .workspace_limit = limit})->workspace_bytes();
  };
  REQUIRE(workspace_within(default_workspace_limit(info)) < workspace_within(Size{1} << 40));
  CHECK(check_reach(choice, problem, compiler) > 0);
}

TEST_CASE("the probes launch each kernel of defaults and built-in winners on random problems") {
  DeviceInfo cpu = nvidia_device(0, "opencl");
  cpu.kind = DeviceKind::cpu;
  cpu.vector_bytes = 32;
  cpu.local_bytes = cpu.pool_bytes = 1 << 20;
  for (const DeviceInfo& info :
       {nvidia_device(90, "cuda"), nvidia_device(80, "opencl"), nvidia_device(0, "opencl"), cpu}) {
    PaperDevice device(info);
    Compiler compiler(device, BinaryCache());
    Random random(5);
    const std::vector<db::WinnerRow> winners = built_in_choices();
    const size_t rounds = is_full_run() ? 3000 : 300;
    size_t kernels = 0;
    for (size_t round = 0; round < rounds; ++round) {
      const Problem problem = valid_problem(random);
      INFO(describe(problem));
      for (const Choice& choice : default_choices(built_in_variants(), {problem, info}))
        kernels += check_reach(choice, problem, compiler);
      for (size_t i = round % 50; i < winners.size(); i += 50)
        kernels += check_reach(choice_of(built_in_variants(), winners[i].choice), problem, compiler);
    }
    CHECK(kernels >= rounds);
  }
}

// Drops one statement of a helper kernel.
class MiscompilingDevice final : public ForwardingDevice {
 public:
  MiscompilingDevice(ProgrammableDevice& inner, std::string statement)
      : ForwardingDevice(inner), statement_(std::move(statement)) {
    claims().kind = DeviceKind::gpu;
  }

  std::unique_ptr<Program> compile(const std::string& source, const std::string& options) override {
    std::string spoiled = source;
    if (const size_t place = spoiled.find(statement_); place != std::string::npos)
      spoiled.erase(place, statement_.size());
    return ForwardingDevice::compile(spoiled, options);
  }

 private:
  std::string statement_;
};

TEST_CASE("a wrong helper kernel is found also where the first probe would not launch it") {
  const Rig rig("cpu");
  MiscompilingDevice device(
      rig.device(), "sums[e] = plus(sums[e], plus(plus(part[0][e], part[1][e]), plus(part[2][e], part[3][e])))");
  device.claims().hardware.compute_units = 2;
  const Problem deep{.m = 4, .n = 4, .k = 100000};
  Dispatcher dispatcher(device, {});
  const Selection& selection = dispatcher.select(deep);
  CHECK_MESSAGE(contains(selection.reason, "wrong answer"), selection.reason);
  CHECK(check_known_answers(*selection.plan, deep, device, rig.queue()).value_or("") == "");
}

}  // namespace
}  // namespace tilefit::test
