// Kernels whose work-groups wait for each other give the same bits each time, and end, on a device that is busy.
#include <doctest/doctest.h>

#include <atomic>
#include <thread>

#include "kernels/cholesky/cholesky.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/solve/solve.hpp"
#include "kernels/update/update.hpp"
#include "tests/support/default_run.hpp"

namespace tilefit::test {
namespace {

// The problem's sizes are for a GPU.
void check_repeats(const Rig& rig, const Variant& variant, Problem problem) {
  const DeviceInfo& device = rig.device().info();
  const bool on_cpu = device.kind == DeviceKind::cpu;
  problem.type = each_of({{Type::f32}, {Type::f64}}).type;
  problem.uplo = Uplo::lower;
  if (on_cpu) (problem.m > problem.n ? problem.m : problem.n) = 100;
  SKIP_UNLESS(!variant.suggestions({problem, device}).empty(), "the device has no single launch");
  Compiler compiler(rig.device(), BinaryCache());
  DefaultRun repeated(rig, compiler, variant, problem);
  const std::string first = repeated.bits();
  CHECK(repeated.is_right());

  const std::unique_ptr<Queue> other = rig.device().make_queue();
  const Problem load = on_cpu ? Problem{.m = 200, .n = 200, .k = 8} : Problem{.m = 2000, .n = 2000, .k = 256};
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
  for (int repeat = 0; repeat < 1000; ++repeat) different += repeated.bits() == first ? 0 : 1;
  CHECK(different == 0);
}

TEST_ON_EACH_DEVICE("Cholesky in a single launch gives the same bits 1000 times under load") {
  check_repeats(rig, cholesky_tiles(), {.op = ops::potrf, .n = 1000});
}

TEST_ON_EACH_DEVICE("a solve in a single launch gives the same bits 1000 times under load") {
  check_repeats(rig, trsm_pipeline(), {.op = ops::trsm, .m = 2000, .n = 3});
}

TEST_ON_EACH_DEVICE("an update in a single launch gives the same bits 1000 times under load") {
  SKIP_UNLESS(rig.device().info().kind != DeviceKind::cpu || is_full_run(), "it runs slowly here");
  check_repeats(rig, update_pipeline(), {.op = ops::potrf_update, .n = 1000, .k = 2});
}

}  // namespace
}  // namespace tilefit::test
