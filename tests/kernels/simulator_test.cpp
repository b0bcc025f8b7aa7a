// Runs the portable kernels under Oclgrind, which sees the races, stray accesses and uninitialised values that a real
// device may hide. Its work-items take turns, so nothing can lean on a sub-group.
#include <doctest/doctest.h>

#include "base/text.hpp"
#include "device/forwarding_queue.hpp"
#include "kernels/check/known_answers.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/small_problems.hpp"

namespace tilefit::test {
namespace {

// Oclgrind exits with 0 whatever it finds, so its log is the result. Following uninitialised values is slow, and left
// to the full run. The build options avoid instructions that it does not know: the last optimisations make one, and
// `restrict` another.
std::string simulator_log(const std::string& test, Words variables = {}) {
  const User user;
  const Path log = user.path("oclgrind.log");
  variables.insert(variables.begin(),
                   {is_full_run() ? "OCLGRIND_UNINITIALIZED=1" : "OCLGRIND_UNINITIALIZED=0",
                    fmt::format("OCL_ICD_VENDORS={}", TILEFIT_OCLGRIND_DRIVER), preloaded_ocl_icd,
                    "OCL_ICD_FILENAMES=", "OCLGRIND_DATA_RACES=1", "OCLGRIND_UNIFORM_WRITES=1", "OCLGRIND_CHECK_API=1",
                    "OCLGRIND_BUILD_OPTIONS=-flto=thin -Drestrict=", "OCLGRIND_MAX_ERRORS=1000000",
                    "OCLGRIND_LOG=" + log.string(), "TILEFIT_TEST_FULL=" + environment("TILEFIT_TEST_FULL"),
                    "TILEFIT_TEST_SEED=" + environment("TILEFIT_TEST_SEED")});
  const Finished finished = run_test_alone(test, variables);
  CHECK_MESSAGE(finished.status == 0, finished.out, finished.err);

  // Before it stores a vector lane by lane, it stores an undefined one itself, but for the constant lanes, and
  // reports that.
  std::string faults;
  const std::string text = read_file(log).value_or("no log was written");
  for (size_t start = 0, end = 0; start < text.size() && faults.size() < 3000; start = end + 2) {
    end = std::min(text.find("\n\n", start), text.size());
    const std::string_view report = trim(std::string_view(text).substr(start, end - start));
    const bool is_its_own = contains(report, "> undef, <") || contains(report, "> <float poison, float 0") ||
                            contains(report, "> <double poison, double 0");
    if (!report.starts_with("Uninitialized value written") || !is_its_own) faults += report;
  }
  return faults;
}

// Oclgrind does not count a fill as a write.
class WritingQueue final : public ForwardingQueue {
 public:
  using ForwardingQueue::ForwardingQueue;

  void fill(Memory to, std::uint8_t value, Size bytes) override {
    write(to, 0, std::vector<std::uint8_t>(bytes, value).data(), bytes);
  }
};

void simulate(const std::vector<Problem>& problems, DeviceKind kind) {
  const Rig rig("oclgrind");
  ForwardingDevice device(rig.device());
  device.claims().kind = kind;
  if (kind == DeviceKind::cpu) device.claims().vector_bytes = 32;
  if (!environment("OCLGRIND_MAX_WGSIZE").empty())
    REQUIRE((device.info().max_group_size == 64 && device.info().local_bytes == 16 << 10));
  WritingQueue queue(rig.queue());
  Compiler compiler(device, BinaryCache());
  for (const Problem& problem : problems) {
    for_each_sample({problem, device.info()}, is_full_run() ? 2 : 1, [&](const Choice& choice) {
      // What only a CPU runs, and not just for the tests' sake.
      if (kind == DeviceKind::cpu && (check_choice(choice, {problem, rig.device().info()}) ||
                                      !is_contender(*choice.variant, built_in_variants(), {problem, device.info()})))
        return;
      const std::unique_ptr<Plan> plan = build_plan(choice, problem, {compiler});
      CHECK(check_known_answers(*plan, problem, device, queue).value_or("") == "");
    });
  }
}

TEST_CASE("simulated products" * doctest::skip()) { simulate(small_products(), DeviceKind::gpu); }
TEST_CASE("simulated factors" * doctest::skip()) { simulate(small_factors(), DeviceKind::gpu); }

// The first config's buffer holds its whole tile, and the second's a quarter.
TEST_CASE("simulated staging" * doctest::skip()) {
  const Rig rig("oclgrind");
  ForwardingDevice device(rig.device());
  device.claims().kind = DeviceKind::gpu;
  WritingQueue queue(rig.queue());
  Compiler compiler(device, BinaryCache());
  for (const char* config : {R"({"tile_m":16,"tile_k":16,"group_n":16,"lanes_m":2,"vector_m":2,"vector_n":2,
                                 "load_vector":2,"local_buffers":1,"local_pad":4,"local_transpose":0,"staged_c":1})",
                             R"({"tile_m":96,"tile_n":32,"tile_k":4,"vector_m":2,"staged_c":1})"}) {
    const Choice choice = parse_choice(built_in_variants(), {"gemm_tiled", config, "{}"});
    for (const Problem& problem :
         {Problem{.type = Type::f64, .m = 36, .n = 66, .k = 18},
          Problem{.type = Type::f16, .m = 99, .n = 21, .k = 5, .batch = 2, .align = 2, .own = {2}},
          Problem{.m = 36, .n = 36, .k = 8, .uplo = Uplo::lower}}) {
      CHECK(contains(choice.variant->source(choice.config, {problem, device.info()}).defines, "STAGES_C 1"));
      CHECK(check_known_answers(*build_plan(choice, problem, {compiler}), problem, device, queue).value_or("") == "");
    }
  }
}

TEST_CASE("simulated CPU" * doctest::skip()) {
  simulate(small_products(), DeviceKind::cpu);
  simulate(small_factors(), DeviceKind::cpu);
}

// A simulated CPU runs them, as it has the ordering that they need.
TEST_CASE("simulated hand-over" * doctest::skip()) {
  const Rig rig("oclgrind");
  ForwardingDevice device(rig.device());
  device.claims().kind = DeviceKind::cpu;
  WritingQueue queue(rig.queue());
  Compiler compiler(device, BinaryCache());
  const auto check = [&](const Variant& variant, const Problem& problem) {
    const Choice choice{&variant, variant.suggestions({problem, device.info()}).at(0)};
    CHECK(check_known_answers(*build_plan(choice, problem, {compiler}), problem, device, queue).value_or("") == "");
  };
  check(trsm_pipeline(), {.op = ops::trsm, .type = Type::f64, .m = 70, .n = 3, .uplo = Uplo::upper});
  check(update_pipeline(), {.op = ops::potrf_update, .n = 70, .k = 2, .uplo = Uplo::lower, .align = 8});
}

TEST_CASE("simulated faults" * doctest::skip()) {
  const Rig rig("oclgrind");
  Compiler compiler(rig.device(), BinaryCache());
  const Source source{.name = "faults", .files = {R"(KERNEL(8) faults(Size first_group, GLOBAL unsigned* x) {
                                                      volatile LOCAL_ARRAY unsigned unset[8];
                                                      if (thread_index() < 2) x[0] = thread_index();
                                                      if (thread_index() == 7) x[1] = unset[0], x[9] = 1;
                                                    })"}};
  const Buffer buffer = rig.device().allocate(Size{9} * 4);
  Launcher(compiler.program(source), "faults", 8, compiler)(rig.queue(), 1, buffer.get());
  rig.queue().finish();
}

TEST_CASE("Oclgrind finds planted faults") {
  const std::string log = simulator_log("simulated faults", {"OCLGRIND_UNINITIALIZED=1"});
  for (const char* fault : {"data race", "Invalid write", "Uninitialized value"})
    CHECK_MESSAGE(contains(log, fault), log);
}

TEST_CASE("Oclgrind finds no fault in the products") { CHECK(simulator_log("simulated products") == ""); }
TEST_CASE("Oclgrind finds no fault where C goes through local memory") {
  CHECK(simulator_log("simulated staging") == "");
}
TEST_CASE("Oclgrind finds no fault in the factorisations and solves") {
  CHECK(simulator_log("simulated factors") == "");
}
TEST_CASE("Oclgrind finds no fault where work-groups hand values over") {
  CHECK(simulator_log("simulated hand-over") == "");
}
TEST_CASE("Oclgrind finds no fault in the kernels for CPUs") { CHECK(simulator_log("simulated CPU") == ""); }

TEST_CASE("Oclgrind finds no fault with 16 KB of local memory and work-groups of 64") {
  ONLY_IN_THE_FULL_RUN();
  for (const char* test : {"simulated products", "simulated factors"})
    CHECK(simulator_log(test, {"OCLGRIND_LOCAL_MEM_SIZE=16384", "OCLGRIND_MAX_WGSIZE=64"}) == "");
}

// These go through the application's own queue, whose fills Oclgrind would take for uninitialised. The other tests of
// the public calls are too large for it. The cache spares each kernel's check before first use, the slowest part.
void simulate_public_calls(std::initializer_list<const char*> tests) {
  ONLY_IN_THE_FULL_RUN();
  const std::string cache = built("../simulated-programs");
  for (const char* test : tests) {
    INFO(std::string(test));
    CHECK(simulator_log(test, {"OCLGRIND_UNINITIALIZED=0", "TILEFIT_TEST_FULL=0", "TILEFIT_TEST_CACHE=" + cache}) ==
          "");
  }
}

TEST_CASE("Oclgrind passes the small tests of the public GEMM") {
  simulate_public_calls({"GEMM with beta = 0*", "GEMM with k = 0*", "GEMM in native f32*", "GEMM keeps a NaN*",
                         "GEMM takes a buffer*", "a 16-bit result*"});
}

TEST_CASE("Oclgrind passes the small tests of the other public calls") {
  simulate_public_calls({"Cholesky gives each matrix*", "posv names a bad pivot*", "syrk updates*"});
}

}  // namespace
}  // namespace tilefit::test
