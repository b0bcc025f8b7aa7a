// Mesa's rusticl is a further compiler, without f64. Its older releases allow a kernel far fewer work-items than the
// device. Its software renderer can claim to be a CPU or a GPU.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "dispatch/select/dispatcher.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/core/layout.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"
#include "tuner/run/default_workload.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

Words on_rusticl(const std::string& kind) {
  const std::string driver = environment("TILEFIT_TEST_RUSTICL");
  return {"OCL_ICD_VENDORS=" + (driver.empty() ? "libRusticlOpenCL.so.1" : driver),
          "OCL_ICD_FILENAMES=",
          preloaded_ocl_icd,
          "RUSTICL_ENABLE=llvmpipe",
          "LP_CL=1",
          "RUSTICL_DEVICE_TYPE=" + kind};
}

// The ceilings of so slow a device give the workload its smallest sizes.
TEST_CASE("the default workload on rusticl" * doctest::skip()) {
  const Rig rig("llvmpipe");
  Dispatcher dispatcher(rig.device(), {});
  Compiler compiler(rig.device(), BinaryCache());
  std::vector<Problem> problems{
      {.op = ops::potrf, .type = Type::c32, .n = 150, .uplo = Uplo::lower},
      {.op = ops::potrf, .type = Type::c32, .n = 33, .batch = 5, .uplo = Uplo::upper, .align = 8}};
  for (const Type type : {Type::f32, Type::c32})
    std::ranges::copy(default_workload(rig.device().info(), {{"f32_gflops", 1}}, type), std::back_inserter(problems));
  for (const Problem& problem : problems) {
    const Selection& selection = dispatcher.select(problem);
    INFO(describe(problem), ": ", selection.reason);
    CHECK_FALSE(contains(selection.reason, "wrong answer"));
    const Buffer workspace = rig.device().allocate(selection.plan->workspace_bytes());
    const auto run = [&](const Operands& x) { selection.plan->enqueue(rig.queue(), x.with(workspace.get())); };
    CHECK(Fixture(problem, Check::full_size, compiler, rig.queue()).verify(run).value_or("") == "");
  }
}

void check_rusticl(const std::string& kind) {
  ONLY_IN_THE_FULL_RUN();
  const Finished finished = run_test_alone("the default workload on rusticl", on_rusticl(kind));
  CHECK_MESSAGE(finished.status == 0, finished.out, finished.err);

  const User user;
  const Path workload = user.write("w.csv", "op,type,m,n,k\ngemm,f32,96,80,64\npotrf,c32,,72,\n");
  const nlohmann::json results = user.tune_all({"--device", "llvmpipe", "--workload", workload}, on_rusticl(kind));
  CHECK(results.size() == 2);
  for (const nlohmann::json& result : results) CHECK(result["default_seconds"] > 0);
  const nlohmann::json device = user.json({"devices", "--device", "llvmpipe"}, on_rusticl(kind))["devices"][0];
  CHECK(device["kind"] == kind);
  CHECK(device["ceilings"]["f32_gflops"] > 0);
}

TEST_SUITE("alone") {
  TEST_CASE("Mesa's rusticl as a CPU is right on the default workload and is tuned") { check_rusticl("cpu"); }
  TEST_CASE("Mesa's rusticl as a GPU is right on the default workload and is tuned") { check_rusticl("gpu"); }
}

}  // namespace
}  // namespace tilefit::test
