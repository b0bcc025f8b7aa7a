// What GEMM plans do that the public call does not show: triangles, small workspaces, and copies of the operands.
#include <doctest/doctest.h>

#include "base/text.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

constexpr Trans t = Trans::transpose;

// A batch whose operands are aligned only to their elements, with A transposed.
Problem unaligned_batch(Precision precision, Size n, Trans transb, Uplo uplo) {
  return {ops::gemm, precision.type, precision.math, 1001, n, 512, 2, t, transb, uplo, bytes_of(precision.type)};
}

// Each variant's default and sampled configs, on the ragged form of each problem.
void check_variants(const Rig& rig, const std::vector<Problem>& problems, const std::vector<Size>& limits) {
  Compiler compiler(rig.device(), BinaryCache());
  for (const Problem& problem : problems) {
    for (const Variant* variant : built_in_variants()) {
      if (variant->op() != ops::gemm) continue;
      for (const Config& config : sample_configs(*variant, {problem, rig.device().info()}, is_full_run() ? 4 : 1)) {
        for (const Size limit : limits) {
          INFO(describe(problem), " ", variant->name(), " ", describe_config({variant, config}), " within ", limit);
          try {
            CHECK(check_on_ragged_sizes({variant, config}, problem, {compiler, limit}, rig.queue()).value_or("") == "");
          } catch (const Error& error) {
            // A triangle is not cut into blocks, so a config that copies its operands is refused a small workspace.
            if (problem.uplo == Uplo::full || limit == limits.front() ||
                !std::string_view(error.what()).starts_with("its copies of the operands need"))
              throw;
          }
        }
      }
    }
  }
}

TEST_ON_EACH_DEVICE("every suggested tile shape keeps to the triangle where the diagonal crosses it") {
  Compiler compiler(rig.device(), BinaryCache());
  const Problem problem{.m = 2048, .n = 64, .k = 64, .transb = Trans::transpose, .uplo = Uplo::lower};
  for (const Config& config : gemm_tiled().suggestions({problem, rig.device().info()})) {
    INFO(describe_config({&gemm_tiled(), config}));
    CHECK(check_on_ragged_sizes({&gemm_tiled(), config}, problem, {compiler}, rig.queue()).value_or("") == "");
  }
}

TEST_ON_EACH_DEVICE("every GEMM variant writes one triangle and nothing else") {
  const auto [type, math] =
      rig.device().info().ptx_level == 0
          ? Precision{Type::f32}
          : each_of({{Type::f32}, {Type::f64}, {Type::f16}, {Type::f32, Math::tf32}, {Type::f32, Math::split}});
  std::vector limits{Size{8} << 20};
  // The small workspace makes the packed variant cut the matrix in every direction.
  if (rig.device().info().kind == DeviceKind::cpu) limits.push_back(Size{64} << 10);
  check_variants(rig,
                 {{.type = type, .math = math, .m = 1000, .n = 1000, .k = 512, .transb = t, .uplo = Uplo::lower},
                  unaligned_batch({type, math}, 1002, Trans::none, Uplo::upper)},
                 limits);
}

TEST_ON_EACH_DEVICE("the tiled GEMM repacks and turns unaligned operands in blocks that fit its workspace") {
  Compiler compiler(rig.device(), BinaryCache());
  for (const std::pair<int, Problem>& use :
       {std::pair(1, Problem{.m = 1001, .n = 1003, .k = 512, .batch = 2, .align = 4}),
        {2, Problem{.type = Type::f16, .m = 1001, .n = 1002, .k = 512, .transa = t, .align = 2}}}) {
    const Problem& problem = use.second;
    const Choice choice = parse_choice(
        built_in_variants(), {"gemm_tiled", R"({"load_vector":4,"repack":)" + std::to_string(use.first) + "}", "{}"});
    for (const Size limit : {Size{8} << 20, Size{80} << 10}) {
      INFO(describe(problem), " within ", limit);
      CHECK(check_on_ragged_sizes(choice, problem, {compiler, limit}, rig.queue()).value_or("") == "");
    }
    CHECK_THROWS_AS(build_plan(choice, problem, {compiler, 1024}), Error);
  }
}

TEST_CASE("the streamed GEMM is right however its cores and its workspace cut the product") {
  const Rig rig("cpu");
  const Type type = each_of({{Type::f32}, {Type::f64}}).type;
  ForwardingDevice device(rig.device());
  Compiler compiler(device, BinaryCache());
  const std::vector<Problem> shapes{
      {.m = 8, .n = 2, .k = 5003},          {.m = 21, .n = 19, .k = 3100, .batch = 2, .uplo = Uplo::lower},
      {.m = 403, .n = 5, .k = 150},         {.m = 14, .n = 401, .k = 131},
      {.m = 2, .n = 203, .k = 261},         {.m = 150, .n = 131, .k = 133, .uplo = Uplo::upper},
      {.m = 13, .n = 7, .k = 5, .batch = 9}};
  for (Problem problem : shapes) {
    problem.type = type;
    problem.align = bytes_of(type);
    for (int form = 0; form < 4; ++form) {
      problem.transa = (form & 1) != 0 ? t : Trans::none;
      problem.transb = (form & 2) != 0 ? t : Trans::none;
      for (const auto& [cores, limit] : {std::pair(1, Size{8} << 20), {6, Size{64} << 10}}) {
        device.claims().hardware.compute_units = cores;
        const Choice choice{&gemm_streamed(), gemm_streamed().suggestions({problem, device.info()}).at(0)};
        const std::unique_ptr<Plan> plan = build_plan(choice, problem, {compiler, limit});
        const std::string trial = fmt::format("{} on {} cores", describe(problem), cores);
        CHECK_MESSAGE(check_known_answers(*plan, problem, device, rig.queue()).value_or("") == "", trial);
      }
    }
  }
  CHECK(compiler.compiled_from_source() == 1);
}

TEST_ON_EACH_DEVICE("every GEMM variant for a GPU handles ragged sizes in each precision") {
  SKIP_UNLESS(rig.device().info().kind != DeviceKind::cpu, "there is no GPU");
  const auto [type, math] =
      each_of({{Type::f32}, {Type::f64}, {Type::f16}, {Type::bf16}, {Type::f32, Math::tf32}, {Type::f32, Math::split}});
  check_variants(rig,
                 {{.type = type, .math = math, .m = 4096, .n = 4096, .k = 4096},
                  unaligned_batch({type, math}, 1003, t, Uplo::full)},
                 {Size{8} << 20, Size{256} << 10});
}

// A call in the innermost loop would spill all sums. Intel's runtime writes its assembly out on request.
TEST_ON_EACH_DEVICE("the packed GEMM calls no function under Intel's runtime") {
  const DeviceInfo& device = rig.device().info();
  SKIP_UNLESS(device.kind == DeviceKind::cpu && device.platform.starts_with("Intel"), "this is another runtime");
  const User user;
  const Finished finished =
      user.tilefit({"prepare", "--device", device.id, "--shape", "1024"},
                   {"CL_CONFIG_DUMP_ASM=true", "CL_CONFIG_DUMP_FILE_NAME_PREFIX=" + user.path("kernel").string()});
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  std::string assembly;
  for (const auto& entry : std::filesystem::directory_iterator(user.path(""))) {
    if (entry.path().extension() == ".s") assembly += read_file(entry).value();
  }
  CHECK(contains(assembly, "gemm_packed"));
  CHECK(contains(assembly, "\tprefetcht0"));
  CHECK_FALSE(contains(assembly, "\tcall"));
}

}  // namespace
}  // namespace tilefit::test
