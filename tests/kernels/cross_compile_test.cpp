// Compiles the kernels for AMD's and Intel's GPUs, which needs none.
#include <doctest/doctest.h>

#include <set>

#include "kernels/gemm/gemm.hpp"
#include "tests/support/cross_compiler.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/small_problems.hpp"
#include "tuner/run/default_workload.hpp"

namespace tilefit::test {
namespace {

using Driver = CrossCompiler::Driver;

class Target {
 public:
  Target(const std::string& name, Driver driver) : device_(name, driver), compiler_(device_, BinaryCache()) {}

  const DeviceInfo& info() const { return device_.info(); }
  int programs() const { return compiler_.compiled_from_source(); }

  void compile(const Choice& choice, const Problem& problem, bool is_default) {
    INFO(describe(problem), " ", choice.variant->name(), " ", describe_config(choice));
    build_plan(choice, problem, {compiler_});
    const std::vector<Assembly> assemblies = device_.take_assemblies();
    for (const Assembly& assembly : assemblies) {
      CHECK(assembly.local_bytes <= info().local_bytes);
      if (is_default) CHECK(assembly.spilled_bytes == 0);
    }
    // A variant's own program comes before its helpers. One that is not new was looked at before.
    if (choice.variant != &gemm_cooperative() ||
        !seen_.insert(choice.variant->source(choice.config, {problem, info()}).key()).second)
      return;
    const Assembly own = assemblies.empty() ? Assembly{} : assemblies.front();
    CHECK((own.matrix_instructions > 0 || assemblies.empty()));
    if (is_default && !assemblies.empty()) {
      fmt::print("{} {}: {} registers, occupancy {}, {} matrix instructions of {} in the loop; {}\n", info().name,
                 describe(problem), own.registers, own.occupancy, own.matrix_instructions, own.loop_instructions,
                 describe_config(choice));
    }
  }

 private:
  CrossCompiler device_;
  Compiler compiler_;
  std::set<std::string> seen_;
};

void compile_all(const std::string& name, Driver driver) {
  ONLY_IN_THE_FULL_RUN();
  SKIP_UNLESS(driver == Driver::plain || !name.starts_with("gfx") || !environment("TILEFIT_TEST_ROCM").empty(),
              "TILEFIT_TEST_ROCM names no device libraries");
  Target target(name, driver);
  const DeviceInfo& device = target.info();
  const auto is_beyond = [&](const Problem& problem) { return needs_f64(problem.type) && !device.has_f64; };
  std::vector<Problem> small = small_products();
  std::ranges::copy(small_factors(), std::back_inserter(small));
  std::erase_if(small, is_beyond);

  // Products come first, so that each is compiled as itself, and not as a child.
  std::vector<Problem> problems;
  for (const Type type : {Type::f32, Type::f64, Type::f16, Type::bf16, Type::i8, Type::c32, Type::c64})
    std::ranges::copy(default_workload(device, {}, type), std::back_inserter(problems));
  problems.insert(problems.end(), small.begin(), small.end());
  std::erase_if(problems, is_beyond);
  std::stable_partition(problems.begin(), problems.end(),
                        [](const Problem& p) { return p.op == Op(ops::gemm) && !is_complex(p.type); });
  for (const Problem& problem : problems)
    target.compile(first_defaults(built_in_variants(), device)(problem), problem, true);
  // With the defaults that stand behind the first.
  for (const Problem& problem : small) {
    for_each_sample({problem, device}, 0, [&](const Choice& choice) {
      if (driver == Driver::plain || choice.variant->suits({problem, device})) target.compile(choice, problem, true);
    });
  }
  MESSAGE(target.programs(), " programs of defaults");

  for (const Problem& problem : small) {
    for_each_sample({problem, device}, driver == Driver::plain ? 3 : 1,
                    [&](const Choice& choice) { target.compile(choice, problem, false); });
  }
  for (const Type type : {Type::f32, Type::f64, Type::f16, Type::bf16}) {
    const Problem large{.type = type, .m = 4096, .n = 4096, .k = 4096};
    for (const Config& config : sample_configs(gemm_cooperative(), {large, device}, 3))
      target.compile({&gemm_cooperative(), config}, large, false);
  }
  MESSAGE(target.programs(), " programs in all");
}

TEST_CASE("Clang 15 compiles each variant as OpenCL 1.2 for gfx90a and no default spills") {
  compile_all("gfx90a", Driver::plain);
}
TEST_CASE("Clang 15 compiles each variant as OpenCL 1.2 for gfx1030 and no default spills") {
  compile_all("gfx1030", Driver::plain);
}
TEST_CASE("each variant compiles for gfx90a and no default spills") { compile_all("gfx90a", Driver::current); }
TEST_CASE("each variant compiles for gfx942 and no default spills") { compile_all("gfx942", Driver::current); }
TEST_CASE("each variant compiles for gfx950 and no default spills") { compile_all("gfx950", Driver::current); }
TEST_CASE("each variant compiles for gfx1100 and no default spills") { compile_all("gfx1100", Driver::current); }
TEST_CASE("each variant compiles for gfx1201 and no default spills") { compile_all("gfx1201", Driver::current); }
TEST_CASE("each variant compiles for dg2 and no default spills") { compile_all("dg2", Driver::current); }
TEST_CASE("each variant compiles for pvc and no default spills") { compile_all("pvc", Driver::current); }

}  // namespace
}  // namespace tilefit::test
