// What Cholesky plans do that one public call does not show: their children, math modes, and the same bits under load.
#include <doctest/doctest.h>

#include <atomic>
#include <thread>

#include "kernels/check/known_answers.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/rig.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

// A variant's default on the tuner's operands.
class Factoring {
 public:
  Factoring(const Rig& rig, Compiler& compiler, const Variant& variant, const Problem& problem)
      : queue_(rig.queue()),
        fixture_(problem, Check::full_size, compiler, rig.queue()),
        plan_(build_plan(with_children(variant, variant.suggestions({problem, rig.device().info()}).at(0), problem,
                                       first_defaults(built_in_variants(), rig.device().info())),
                         problem, {compiler})),
        workspace_(rig.device().allocate(plan_->workspace_bytes())) {}

  std::string bits() {
    const Operands operands = fixture_.operands().with(workspace_.get());
    std::string bytes(fixture_.bytes_in(slot::c), '\0');
    fixture_.reset_output();
    plan_->enqueue(queue_, operands);
    queue_.read(bytes.data(), operands.c.memory, 0, std::ssize(bytes));
    return bytes;
  }

  bool is_right() { return fixture_.error() <= error_limit; }

 private:
  Queue& queue_;
  Fixture fixture_;
  std::unique_ptr<Plan> plan_;
  Buffer workspace_;
};

TEST_ON_EACH_DEVICE("Cholesky works over every GEMM variant") {
  Compiler compiler(rig.device(), BinaryCache());
  const Problem problem{.op = ops::potrf, .n = 333, .batch = 2, .uplo = Uplo::lower, .align = 4};
  const Setting setting{problem, rig.device().info()};
  for (const Variant* variant :
       {&cholesky_blocked(), &cholesky_panels(), &cholesky_fused_panels(), &cholesky_strips()}) {
    const std::vector<Config> configs = variant->suggestions(setting);
    for (const Variant* gemm : built_in_variants()) {
      if (configs.empty() || gemm->suggestions({variant->children(problem)[0].problem, setting.device}).empty())
        continue;
      INFO(variant->name(), " over ", gemm->name());
      const Choice choice = with_children(*variant, configs.front(), problem, [&](const Problem& child) {
        return Choice{gemm, gemm->suggestions({child, setting.device}).front()};
      });
      CHECK(check_known_answers(*build_plan(choice, problem, {compiler}), problem, rig.device(), rig.queue())
                .value_or("") == "");
    }
  }
}

TEST_ON_EACH_DEVICE(
    "Cholesky in a single launch gives the same bits 1000 times while another queue keeps the device busy") {
  const DeviceInfo& device = rig.device().info();
  const bool on_cpu = device.kind == DeviceKind::cpu;
  const Problem problem{.op = ops::potrf,
                        .type = each_of({{Type::f32}, {Type::f64}}).type,
                        .n = on_cpu ? 100 : 1000,
                        .uplo = Uplo::lower};
  SKIP_UNLESS(!cholesky_tiles().suggestions({problem, device}).empty(), "the device has no single launch");
  Compiler compiler(rig.device(), BinaryCache());
  Factoring factoring(rig, compiler, cholesky_tiles(), problem);
  const std::string first = factoring.bits();
  CHECK(factoring.is_right());

  const std::unique_ptr<Queue> other = rig.device().make_queue();
  const Problem load{.m = 2 * problem.n, .n = 2 * problem.n, .k = on_cpu ? 8 : 256};
  const Fixture operands(load, Check::timing, compiler, *other);
  const std::unique_ptr<Plan> busy = build_plan({&gemm_plain(), {64}}, load, {compiler});
  std::atomic<int> products = 0;
  const std::jthread keeper([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++products) {
      for (int i = 0; i < 4; ++i) busy->enqueue(*other, operands.operands());
      other->finish();
    }
  });
  while (products == 0) std::this_thread::yield();
  int different = 0;
  for (int repeat = 0; repeat < 1000; ++repeat) different += factoring.bits() == first ? 0 : 1;
  CHECK(different == 0);
}

TEST_CASE("a large Cholesky's default takes the tensor cores in each math mode and can be checked on a small matrix") {
  for (const char* backend : {"cuda", "opencl"}) {
    const DeviceInfo device = nvidia_device(90, backend);
    for (const Math math : {Math::tf32, Math::split}) {
      const Problem problem{.op = ops::potrf, .math = math, .n = 16384, .uplo = Uplo::lower};
      INFO(describe(problem), " through ", device.software.backend);
      const Choice choice = first_defaults(built_in_variants(), device)(problem);
      CHECK(choice.children.at("trailing").variant->name().ends_with("mma"));
      CHECK(check_choice(choice, {ops::potrf.ragged(problem), device}).reason == "");
    }
  }
}

TEST_ON_EACH_DEVICE("Cholesky's trailing updates follow the math mode") {
  const DeviceInfo& device = rig.device().info();
  SKIP_UNLESS(device.ptx_level >= 80, "there are no tensor cores");
  Compiler compiler(rig.device(), BinaryCache());
  const Math math = each_of({{Type::f32, Math::tf32}, {Type::f32, Math::split}}).math;
  for (const Variant* variant : {&cholesky_panels(), &cholesky_blocked()}) {
    Problem problem{.op = ops::potrf, .n = 6000, .uplo = variant == &cholesky_panels() ? Uplo::lower : Uplo::upper};
    const std::string native = Factoring(rig, compiler, *variant, problem).bits();
    problem.math = math;
    Factoring factoring(rig, compiler, *variant, problem);
    const bool differs = factoring.bits() != native;
    CHECK(differs);
    CHECK(factoring.is_right());
  }
}

}  // namespace
}  // namespace tilefit::test
