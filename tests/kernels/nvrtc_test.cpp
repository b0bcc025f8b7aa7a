// Compiles the kernels for NVIDIA's architectures, which needs no GPU.
#include "device/cuda/nvrtc.hpp"

#include <doctest/doctest.h>

#include "device/text.hpp"
#include "kernels/matrix_peak.hpp"
#include "tests/support/absent_device.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/rig.hpp"

namespace tilefit::test {
namespace {

class NvidiaTarget final : public AbsentDevice {
 public:
  explicit NvidiaTarget(int capability) : AbsentDevice(nvidia_device(capability, "cuda")) {}

  std::string_view prelude() const override { return cuda::compiler_prelude(); }
  std::string build_options(int cap) const override { return cuda::compiler_options(info().ptx_level, cap); }
  std::unique_ptr<Program> compile(const std::string& source, const std::string& options) override {
    return load(cuda::compile_to_binary(source, options), options);
  }
};

// The plain run takes the portable variants through three of the problems.
void compile_all(int capability, const std::vector<std::string_view>& expected) {
  try {
    cuda::compiler_version();
  } catch (const Error& error) {
    return say_skipped(error.what());
  }
  constexpr Trans t = Trans::transpose;
  const std::vector<Problem> problems{
      {.m = 1001, .n = 1000, .k = 999, .transa = t, .align = 4},
      {.type = Type::f16, .m = 120, .n = 120, .k = 4096, .transb = t},
      {.type = Type::c32, .m = 300, .n = 200, .k = 100, .transa = Trans::conjugate},
      {.type = Type::f64, .m = 512, .n = 512, .k = 512, .uplo = Uplo::lower},
      {.type = Type::bf16, .m = 1001, .n = 1000, .k = 999, .transa = t, .align = 2},
      {.math = Math::tf32, .m = 2048, .n = 2048, .k = 2048, .transb = t},
      {.math = Math::split, .m = 2048, .n = 2048, .k = 2048},
      {.op = Op::potrf, .n = 16, .uplo = Uplo::upper},
      {.op = Op::trsm, .m = 16, .n = 16, .uplo = Uplo::lower},
      {.op = Op::logdet, .n = 16, .align = 4},
      {.op = Op::potrf, .type = Type::c64, .n = 200, .uplo = Uplo::lower},
      {.op = Op::trsm, .type = Type::c32, .m = 16, .n = 16, .uplo = Uplo::upper},
  };
  NvidiaTarget device(capability);
  Compiler compiler(device, BinaryCache());
  std::vector<std::string_view> compiled;
  for (size_t i = 0; i < problems.size(); ++i) {
    const Setting setting{problems[i], device.info()};
    for (const Variant* variant : built_in_variants()) {
      if (i >= 3 && !is_full_run() && problems[i].op == Op::gemm && !contains(variant->name(), "mma")) continue;
      for (const Config& config : sample_configs(*variant, setting, is_full_run() ? 3 : 1)) {
        const Choice choice =
            with_children(*variant, config, problems[i], first_defaults(built_in_variants(), device.info()));
        INFO(describe(problems[i]), " ", variant->name(), " ", describe_config(choice));
        CHECK_NOTHROW(build_plan(choice, problems[i], {compiler}));
        compiled.push_back(variant->name());
      }
    }
  }
  for (const Precision precision : {Precision{Type::f64}, {Type::f16}, {Type::f32, Math::tf32}}) {
    CHECK(matrix_peak(precision.type, precision.math, compiler).has_value());
  }
  std::ranges::sort(compiled);
  compiled.erase(std::unique(compiled.begin(), compiled.end()), compiled.end());
  CHECK((compiled == expected));
}

TEST_CASE("NVRTC compiles each variant for sm_80") {
  compile_all(80, {"cholesky_blocked", "cholesky_panels", "cholesky_team", "cholesky_tiles", "gemm_by_reals",
                   "gemm_direct", "gemm_mma", "gemm_plain", "gemm_tiled", "logdet_plain", "trsm_blocked"});
}

TEST_CASE("NVRTC compiles each variant for sm_90a") {
  compile_all(90,
              {"cholesky_blocked", "cholesky_panels", "cholesky_team", "cholesky_tiles", "gemm_by_reals", "gemm_direct",
               "gemm_mma", "gemm_plain", "gemm_tiled", "gemm_wgmma", "logdet_plain", "trsm_blocked"});
}

TEST_CASE("NVRTC compiles each variant for sm_120") {
  compile_all(120, {"cholesky_blocked", "cholesky_panels", "cholesky_team", "cholesky_tiles", "gemm_by_reals",
                    "gemm_direct", "gemm_mma", "gemm_plain", "gemm_tiled", "logdet_plain", "trsm_blocked"});
}

}  // namespace
}  // namespace tilefit::test
