// What Cholesky plans do that one public call does not show: their children and math modes.
#include <doctest/doctest.h>

#include "kernels/check/known_answers.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/default_run.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/rig.hpp"

namespace tilefit::test {
namespace {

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
    const std::string native = DefaultRun(rig, compiler, *variant, problem).bits();
    problem.math = math;
    DefaultRun factoring(rig, compiler, *variant, problem);
    const bool differs = factoring.bits() != native;
    CHECK(differs);
    CHECK(factoring.is_right());
  }
}

}  // namespace
}  // namespace tilefit::test
