// Runs the GPU-style kernels under Oclgrind, which sees the races and stray accesses that a real device may hide.
#include <doctest/doctest.h>

#include "device/text.hpp"
#include "kernels/layout.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

// Oclgrind exits with 0 whatever it finds, so its log is the result.
std::string simulator_log(const std::string& test) {
  const User user;
  const Path log = user.path("oclgrind.log");
  const Finished finished = run_test_alone(
      test, {std::string("OCL_ICD_VENDORS=") + TILEFIT_OCLGRIND_DRIVER, "OCL_ICD_FILENAMES=", "OCLGRIND_DATA_RACES=1",
             "OCLGRIND_UNIFORM_WRITES=1", "OCLGRIND_CHECK_API=1", "OCLGRIND_LOG=" + log.string(),
             "TILEFIT_TEST_FULL=" + environment("TILEFIT_TEST_FULL")});
  CHECK_MESSAGE(finished.status == 0, finished.out, finished.err);
  return read_file(log).value_or("no log was written").substr(0, 3000);
}

void simulate(const std::vector<Problem>& problems) {
  const Rig rig("oclgrind");
  Compiler compiler(rig.device(), BinaryCache());
  for (const Problem& problem : problems) {
    const Setting setting{problem, rig.device().info()};
    const Resolver first_default = first_defaults(built_in_variants(), setting.device);
    for (const Variant* variant : built_in_variants()) {
      if (variant->op() != problem.op) continue;
      for (const Config& config : sample_configs(*variant, setting, is_full_run() ? 8 : 2)) {
        const Choice choice = with_children(*variant, config, problem, first_default);
        INFO(describe(problem), " ", variant->name(), " ", describe_config(choice));
        const std::unique_ptr<Plan> plan = build_plan(choice, problem, {compiler});
        CHECK(operation_of(problem.op).check_known_answer(*plan, problem, rig.device(), rig.queue()).value_or("") ==
              "");
      }
    }
  }
}

TEST_CASE("simulated GEMM" * doctest::skip()) {
  constexpr Trans t = Trans::transpose;
  simulate({{.m = 36, .n = 20, .k = 70},
            {.m = 21, .n = 35, .k = 37, .batch = 2, .transa = t, .transb = t, .align = 4},
            {.type = Type::bf16, .m = 20, .n = 7, .k = 72, .align = 8},
            {.type = Type::f64, .m = 34, .n = 18, .k = 35, .transb = t, .uplo = Uplo::lower},
            {.type = Type::f64, .m = 17, .n = 33, .k = 66, .transa = t, .uplo = Uplo::upper, .align = 8}});
}

TEST_CASE("simulated Cholesky" * doctest::skip()) {
  simulate({{.op = Op::potrf, .n = 70, .uplo = Uplo::lower},
            {.op = Op::trsm, .m = 20, .n = 3, .uplo = Uplo::upper},
            {.op = Op::logdet, .n = 40, .batch = 2, .align = 4},
            {.op = Op::potrf, .type = Type::f64, .n = 37, .batch = 2, .uplo = Uplo::upper, .align = 8}});
}

TEST_CASE("simulated race" * doctest::skip()) {
  const Rig rig("oclgrind");
  Compiler compiler(rig.device(), BinaryCache());
  const Source source{.name = "race",
                      .files = {"KERNEL(8) race(Size first_group, GLOBAL unsigned* x) { *x = thread_index(); }"}};
  const Buffer buffer = rig.device().allocate(4);
  Launcher(compiler.program(source), "race", 8, rig.device().info())(rig.queue(), 1, buffer.get());
  rig.queue().finish();
}

TEST_CASE("Oclgrind finds a planted race") { CHECK(contains(simulator_log("simulated race"), "data race")); }
TEST_CASE("Oclgrind finds no race or stray access in GEMM") { CHECK(simulator_log("simulated GEMM") == ""); }
TEST_CASE("Oclgrind finds no race or stray access in Cholesky") { CHECK(simulator_log("simulated Cholesky") == ""); }

}  // namespace
}  // namespace tilefit::test
