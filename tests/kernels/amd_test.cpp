// Compiles the portable kernels for AMD's architectures with Clang, which needs no GPU.
#include <doctest/doctest.h>

#include "embedded/device/opencl/prelude.cl.hpp"
#include "tests/support/absent_device.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/small_problems.hpp"
#include "tuner/run/default_workload.hpp"

namespace tilefit::test {
namespace {

// The largest of the kernels' values for a key of the assembly's metadata.
Size largest_in(const std::string& assembly, std::string_view key) {
  Size largest = -1;
  for (const std::string_view line : split(assembly, '\n')) {
    if (trim(line).starts_with(key))
      largest = std::max(largest, parse_integer(trim(trim(line).substr(key.size()))).value());
  }
  return largest;
}

class AmdTarget final : public AbsentDevice {
 public:
  AmdTarget(const std::string& architecture, int compute_units)
      : AbsentDevice({.name = architecture,
                      .hardware = {"amd", architecture, architecture, compute_units},
                      .software = {"opencl", "1", "1"},
                      .max_group_size = 256,
                      .local_bytes = 64 << 10,
                      .pool_bytes = 64 << 10,
                      .memory_bytes = Size{16} << 30,
                      .max_allocation = Size{8} << 30,
                      .has_f64 = true}) {}

  std::string_view prelude() const override { return embedded::device_opencl_prelude; }
  std::string build_options(int /*cap*/) const override { return "-cl-fp32-correctly-rounded-divide-sqrt"; }

  // As OpenCL 1.2 with no extension, but f64 for the types that need it.
  std::unique_ptr<Program> compile(const std::string& source, const std::string& options) override {
    const User user;
    const std::string extensions = contains(source, "#define TYPE_F64") ? "-cl-ext=-all,+cl_khr_fp64" : "-cl-ext=-all";
    const Finished finished = Running({"clang-15", "-cl-std=CL1.2", "-Xclang", extensions, "-w", options, "-target",
                                       "amdgcn-amd-amdhsa", "-mcpu=" + info().hardware.architecture,
                                       std::string("--rocm-device-lib-path=") + TILEFIT_ROCM_LIBRARIES, "-O3", "-S",
                                       "-o", "-", user.write("kernel.cl", source)})
                                  .wait();
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    if (!may_spill) {
      CHECK(largest_in(finished.out, ".vgpr_spill_count:") == 0);
      CHECK(largest_in(finished.out, ".private_segment_fixed_size:") == 0);
    }
    CHECK(largest_in(finished.out, ".group_segment_fixed_size:") <= info().local_bytes);
    return load(finished.out, options);
  }

  bool may_spill = false;
};

void compile_all(const std::string& architecture, int compute_units) {
  ONLY_IN_THE_FULL_RUN();
  AmdTarget device(architecture, compute_units);
  Compiler compiler(device, BinaryCache());
  const Resolver first_default = first_defaults(built_in_variants(), device.info());
  std::vector<Problem> small = small_products();
  std::ranges::copy(small_factors(), std::back_inserter(small));

  std::vector<Problem> problems = small;
  for (const Type type : {Type::f32, Type::f64, Type::f16, Type::c32, Type::c64})
    std::ranges::copy(default_workload(device.info(), {}, type), std::back_inserter(problems));
  for (const Problem& problem : problems) {
    const Choice choice = first_default(problem);
    INFO(describe(problem), " ", choice.variant->name(), " ", describe_config(choice));
    build_plan(choice, problem, {compiler});
  }
  const auto build_samples = [&](size_t samples) {
    for (const Problem& problem : small)
      for_each_sample({problem, device.info()}, samples,
                      [&](const Choice& choice) { build_plan(choice, problem, {compiler}); });
  };
  build_samples(0);
  MESSAGE(compiler.compiled_from_source(), " programs of defaults");
  device.may_spill = true;
  build_samples(3);
  MESSAGE(compiler.compiled_from_source(), " programs in all");
}

TEST_CASE("Clang compiles each portable variant for gfx90a and no default spills") { compile_all("gfx90a", 104); }
TEST_CASE("Clang compiles each portable variant for gfx1030 and no default spills") { compile_all("gfx1030", 40); }

}  // namespace
}  // namespace tilefit::test
