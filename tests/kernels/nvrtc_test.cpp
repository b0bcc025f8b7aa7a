// Compiles the kernels for NVIDIA's architectures, which needs no GPU.
#include "device/cuda/nvrtc.hpp"

#include <doctest/doctest.h>

#include <set>

#include "base/text.hpp"
#include "device/opencl/opencl_program.hpp"
#include "device/portable.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/common/matrix_peak.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/inverse/inverse.hpp"
#include "kernels/solve/solve.hpp"
#include "kernels/update/update.hpp"
#include "tests/support/absent_device.hpp"
#include "tests/support/installed.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"
#include "tuner/run/default_workload.hpp"

namespace tilefit::test {
namespace {

class NvidiaTarget final : public AbsentDevice {
 public:
  explicit NvidiaTarget(int capability, int driver_major = 13, Treatment treatment = Treatment::native)
      : AbsentDevice(treated(nvidia_device(capability, "cuda"), treatment)),
        nvrtc_(cuda::Nvrtc::for_device(capability, driver_major)) {}

  std::string_view prelude() const override { return cuda::compiler_prelude(); }
  std::string build_options(int cap) const override { return cuda::compiler_options(info().cuda_capability, cap); }
  std::unique_ptr<Program> compile(const std::string& source, const std::string& options) override {
    const std::string key = hash_of(nvrtc_.name() + options + source);
    std::string output = kept_.load(key).value_or("");
    if (output.empty()) {
      const std::string binary = nvrtc_.compile(source, options + " --ptxas-options=-v", &output);
      kept_.store(key, output += '\0' + binary);
    }
    const std::string log = output.substr(0, output.find('\0'));
    CHECK_MESSAGE(!contains(log, "are serialized"), log);
    CHECK_MESSAGE(opencl::spill_bytes_in(log) <= most_spill_bytes, log);
    return load(output.substr(log.size() + 1), options);
  }

  Size most_spill_bytes = INT64_MAX;

 private:
  const cuda::Nvrtc& nvrtc_;
  BinaryCache kept_{built("../assemblies/nvrtc")};  // The log and the machine code. Each run reads them anew.
};

// The plain run takes the portable variants through three of the problems.
void compile_all(int capability) {
  SKIP_UNLESS(has_nvrtc(), "NVRTC is not installed");
  constexpr Trans t = Trans::transpose;
  const std::vector<Problem> problems{
      {.m = 1001, .n = 1000, .k = 999, .transa = t, .align = 4},
      {.type = Type::f16, .m = 120, .n = 120, .k = 4096, .transb = t, .own = {2}},  // With a bias.
      {.type = Type::c32, .m = 300, .n = 200, .k = 100, .transa = Trans::conjugate},
      {.type = Type::f64, .m = 512, .n = 512, .k = 512, .uplo = Uplo::lower},
      {.type = Type::bf16, .m = 1001, .n = 1000, .k = 999, .transa = t, .align = 2},
      {.math = Math::tf32, .m = 2048, .n = 2048, .k = 2048, .transb = t},
      {.math = Math::split, .m = 2048, .n = 2048, .k = 2048},
      {.type = Type::e4m3, .m = 2048, .n = 2048, .k = 2048, .transa = t, .own = {1, 2, 2}},  // Bias, GELU and scales.
      {.type = Type::i8, .m = 1001, .n = 1000, .k = 999, .align = 1},
      {.type = Type::i8, .m = 128, .n = 128, .k = 4096, .transa = t, .own = {2, 0, 1, 5}},  // Into f16.
      {.op = ops::potrf, .n = 16, .uplo = Uplo::upper},
      {.op = ops::trsm, .m = 16, .n = 16, .uplo = Uplo::lower},
      {.op = ops::logdet, .n = 16, .align = 4},
      {.op = ops::potrf, .type = Type::c64, .n = 200, .uplo = Uplo::lower},
      {.op = ops::trsm, .type = Type::c32, .m = 16, .n = 16, .uplo = Uplo::upper},
      {.type = Type::c64, .m = 300, .n = 300, .k = 100, .transb = Trans::conjugate, .uplo = Uplo::lower},
      {.op = ops::potrf, .type = Type::f64, .n = 200, .uplo = Uplo::upper},
      {.op = ops::potrs, .type = Type::f64, .n = 16, .k = 2, .uplo = Uplo::upper},
      {.op = ops::posv, .type = Type::c32, .n = 16, .k = 2, .uplo = Uplo::lower},
      {.op = ops::trtri, .type = Type::c32, .n = 16, .uplo = Uplo::upper},
      {.op = ops::potri, .type = Type::c32, .n = 16, .uplo = Uplo::upper},
      {.op = ops::potrf_update, .type = Type::c32, .n = 16, .k = 2, .uplo = Uplo::upper},
      {.op = ops::potrf_update, .type = Type::f64, .n = 16, .k = 2, .uplo = Uplo::lower, .own = {1}},
      {.type = Type::bf16, .m = 4096, .n = 32768, .k = 2048, .batch = 64, .is_variable = true, .grouped = Dimension::n},
      {.op = ops::potrf, .n = 96, .batch = 1000, .uplo = Uplo::lower, .is_variable = true},
      {.op = ops::potrs, .type = Type::f64, .n = 96, .k = 2, .batch = 1000, .uplo = Uplo::lower, .is_variable = true},
  };
  NvidiaTarget device(capability);
  Compiler compiler(device, BinaryCache());
  std::set<std::string_view> compiled;
  for (size_t i = 0; i < problems.size(); ++i) {
    const Setting setting{problems[i], device.info()};
    const size_t samples = is_full_run() ? 3 : problems[i].op == ops::gemm ? 1 : 0;
    for (const Variant* variant : built_in_variants()) {
      if (i >= 3 && !is_full_run() && problems[i].op == ops::gemm && !contains(variant->name(), "mma")) continue;
      for (const Config& config : sample_configs(*variant, setting, samples)) {
        const Choice choice =
            with_children(*variant, config, problems[i], first_defaults(built_in_variants(), device.info()));
        INFO(describe(problems[i]), " ", variant->name(), " ", describe_config(choice));
        CHECK_NOTHROW(build_plan(choice, problems[i], {compiler}));
        compiled.insert(variant->name());
      }
    }
  }
  for (const Precision precision : {Precision{Type::f64}, {Type::f16}, {Type::f32, Math::tf32}}) {
    CHECK(matrix_peak(precision.type, precision.math, compiler).has_value());
  }
  std::set<std::string_view> expected{"cholesky_blocked",
                                      "cholesky_panels",
                                      "cholesky_team",
                                      "cholesky_tiles",
                                      "gemm_by_reals",
                                      "gemm_direct",
                                      "gemm_mma",
                                      "gemm_plain",
                                      "gemm_tiled",
                                      "logdet_plain",
                                      "posv_by_potrs",
                                      "posv_team",
                                      "potri_by_trsm",
                                      "potrs_by_trsm",
                                      "potrs_team",
                                      "trsm_blocked",
                                      "trsm_pipeline",
                                      "trsm_team",
                                      "trtri_by_trsm",
                                      "update_pipeline",
                                      "update_rotations",
                                      "cholesky_fused",
                                      "cholesky_fused_panels",
                                      "trsm_fused"};
  if (is_full_run()) expected.insert("gemm_widened");
  if (capability == 90) expected.insert("gemm_wgmma");
  CHECK((compiled == expected));
}

TEST_CASE("NVRTC compiles each variant for sm_90a") { compile_all(90); }

TEST_CASE("NVRTC compiles each variant for sm_80 and sm_120") {
  ONLY_IN_THE_FULL_RUN();
  for (const int capability : {80, 120}) compile_all(capability);
}

// In the factorisations, the compiler chooses by itself to spill a few words for the sake of more work-groups.
void compile_defaults(NvidiaTarget device) {
  Compiler compiler(device, BinaryCache());
  for (const Type type : {Type::f32, Type::f64, Type::f16, Type::c32, Type::c64}) {
    for (const Problem& problem : default_workload(device.info(), {}, type)) {
      const Choice choice = first_defaults(built_in_variants(), device.info())(problem);
      INFO(describe(problem), " ", choice.variant->name(), " ", describe_config(choice));
      device.most_spill_bytes = problem.op == ops::gemm ? 0 : 160;
      build_plan(choice, problem, {compiler});
    }
  }
}

TEST_CASE("no default product spills on sm_75 and sm_120") {
  ONLY_IN_THE_FULL_RUN();
  SKIP_UNLESS(has_nvrtc(), "NVRTC is not installed");
  for (const int capability : {75, 120}) compile_defaults(NvidiaTarget(capability));
}

TEST_CASE("NVRTC compiles the defaults of a portable device") {
  ONLY_IN_THE_FULL_RUN();
  SKIP_UNLESS(has_nvrtc(), "NVRTC is not installed");
  compile_defaults(NvidiaTarget(90, 13, Treatment::portable));
}

TEST_CASE("with NVRTC 12 on sm_70" * doctest::skip()) { compile_defaults(NvidiaTarget(70, 12)); }

TEST_CASE("with NVRTC 12 on sm_90a" * doctest::skip()) {
  NvidiaTarget device(90, 12);
  Compiler compiler(device, BinaryCache());
  for (const auto [type, math] : {Precision{Type::f16},
                                  {Type::bf16},
                                  {Type::e4m3},
                                  {Type::i8},
                                  {Type::f32, Math::tf32},
                                  {Type::f32, Math::split}}) {
    for (const Trans trans : {Trans::none, Trans::transpose}) {
      const Problem problem{.type = type, .math = math, .m = 2048, .n = 2048, .k = 2048, .transa = trans};
      for (const Config& config : sample_configs(gemm_wgmma(), {problem, device.info()}, 1)) {
        INFO(describe(problem), " ", describe_config({&gemm_wgmma(), config}));
        compiler.program(gemm_wgmma().source(config, {problem, device.info()}));
      }
    }
  }
  CHECK(compiler.compiled_from_source() >= 8);
}

TEST_CASE("NVRTC 12 does not serialise the warp groups' products and no default product spills on sm_70") {
  ONLY_IN_THE_FULL_RUN();
  const std::string folder = environment("TILEFIT_TEST_NVRTC_12");
  SKIP_UNLESS(!folder.empty() || is_installed({"libnvrtc.so.12"}), "TILEFIT_TEST_NVRTC_12 names no folder");
  for (const char* test : {"with NVRTC 12 on sm_90a", "with NVRTC 12 on sm_70"}) {
    const Finished finished =
        run_test_alone(test, {fmt::format("LD_LIBRARY_PATH={}:{}", folder, environment("LD_LIBRARY_PATH"))});
    CHECK_MESSAGE(finished.status == 0, finished.out, finished.err);
  }
}

}  // namespace
}  // namespace tilefit::test
