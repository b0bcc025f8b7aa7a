// Runs the kernels for AMD's and Intel's GPUs on a CPU, with stand-ins for the matrix instructions.
#include <doctest/doctest.h>

#include <set>

#include "kernels/check/known_answers.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/fake_gpu.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/small_problems.hpp"
#include "tuner/worker/process.hpp"

namespace tilefit::test {
namespace {

using Place = std::array<int, 2>;

// The places of all elements of A, then B, then D, lane by lane.
std::vector<Place> places_in(const Rig& rig, const std::string& shape) {
  const Source source{.name = "places",
                      .defines = fmt::format("#define SHAPE {}\n", shape),
                      .files = {embedded::tests_support_matrix_layouts, R"(
    KERNEL(1) places(Size first_group, GLOBAL int2* to) {
      const Shape s = shape_of(SHAPE);
      for (int i = 0; i < s.lanes * a_elements(s); ++i) *to++ = place_in_a(s, i / a_elements(s), i % a_elements(s));
      for (int i = 0; i < s.lanes * b_elements(s); ++i) *to++ = place_in_b(s, i / b_elements(s), i % b_elements(s));
      for (int i = 0; i < s.lanes * d_elements(s); ++i) *to++ = place_in_d(s, i / d_elements(s), i % d_elements(s));
    })"}};
  std::vector<Place> places(4096);
  const Size bytes = std::ssize(places) * Size{sizeof(Place)};
  const Buffer buffer = rig.device().allocate(bytes);
  rig.queue().fill(buffer.get(), 0xff, bytes);
  Compiler compiler(rig.device(), BinaryCache());
  Launcher(compiler.program(source), "places", 1, compiler)(rig.queue(), 1, buffer.get());
  rig.queue().read(places.data(), buffer.get(), 0, bytes);
  std::erase(places, Place{-1, -1});
  return places;
}

// The digests are of the tables of AMD's matrix instruction calculator 1.3.2. It does not know gfx950, so the 8-bit
// instruction of gfx942 stands for the one of that shape.
TEST_CASE("the stand-ins hold each element where AMD's tables do") {
  const Rig rig("opencl");
  const std::vector<std::pair<std::string, std::uint64_t>> tables{
      {"MFMA_F64, 16, 16, 4, 64", 0xfc8aaec594b997e0U},
      {"MFMA, 16, 16, 4, 64", 0x6ea55931173a77e0U},
      {"MFMA, 32, 32, 2, 64", 0xb4487b83e5494e60U},
      {"MFMA, 16, 16, 16, 64", 0xcee2d84d0d4c6280U},
      {"MFMA, 32, 32, 8, 64", 0xa188f67c5699db80U},
      {"MFMA, 16, 16, 32, 64", 0x3a97735bdf5a1a00U},
      {"WMMA_GFX11, 16, 16, 16, 32", 0xd17581e674925200U},
      {"WMMA_GFX12, 16, 16, 16, 32", 0x1549ba73d17e5280U},
      {"WMMA_GFX12_BYTES, 16, 16, 16, 32", 0xccb7196f57937280U}};
  for (const auto& table : tables) {
    std::uint64_t digest = 0;
    for (const auto& [row, column] : places_in(rig, table.first))
      digest = digest * 1000003 + std::uint64_t{64} * row + column;
    CHECK_MESSAGE(digest == table.second, table.first);
  }
}

// By the text of cl_intel_subgroup_matrix_multiply_accumulate 1.1: each component of A is a row, to which the lanes
// give their elements in turn, and a lane has one column of B and of D.
TEST_CASE("the stand-ins hold each element where Intel's extension says") {
  const Rig rig("opencl");
  for (const int lanes : {8, 16}) {
    const std::vector<Place> places = places_in(rig, fmt::format("XMX, 8, {0}, 16, {0}", lanes));
    REQUIRE(std::ssize(places) == 8 * 16 + 16 * lanes + 8 * lanes);
    const int each = 16 / lanes;
    for (int index = 0; index < 8 * 16; ++index) {
      const int row = index / 16;
      const int k = index % 16;
      CHECK(places[(k / each * 8 + row) * each + k % each] == Place{row, k});
    }
    for (int index = 0; index < 16 * lanes; ++index) CHECK(places[128 + index] == Place{index % 16, index / 16});
    for (int index = 0; index < 8 * lanes; ++index)
      CHECK(places[128 + 16 * lanes + index] == Place{index % 8, index / 8});
  }
}

// The default and the larger instruction, and in the full run a sample of the space.
TEST_CASE("emulated products" * doctest::skip()) {
  const Rig rig;
  const DeviceInfo& device = rig.device().info();
  Compiler compiler(rig.device(), BinaryCache());
  std::vector<Problem> problems;
  for (Problem problem : small_products()) {
    for (const Type type : {Type::f32, Type::f64, Type::f16, Type::bf16, Type::i8}) {
      const bool is_due = problem.type == type || (is_full_run() && type == Type::f16 && !is_complex(problem.type));
      problem.align = std::max(problem.align, bytes_of(type));
      if (is_due && problem.op == Op(ops::gemm) && problem.m * problem.n > 100)
        problems.emplace_back(problem).type = type;
    }
  }
  // The plain run takes one problem in each type.
  std::set<Type> seen;
  std::erase_if(problems, [&](const Problem& problem) { return !seen.insert(problem.type).second && !is_full_run(); });
  int checked = 0;
  for (const Problem& problem : problems) {
    Problem large = problem;
    large.m += 2048, large.n += 2048, large.k += 2048;
    std::vector<Config> configs = sample_configs(gemm_cooperative(), {large, device}, is_full_run() ? 2 : 0);
    if (!configs.empty()) configs.push_back(gemm_cooperative().suggestions({large, device}).back());
    for (const Config& config : configs) {
      const Choice choice{&gemm_cooperative(), config};
      INFO(describe(problem), " ", describe_config(choice));
      const Problem ragged = ops::gemm.ragged(problem);
      CHECK(check_known_answers(*build_plan(choice, ragged, {compiler}), ragged, rig.device(), rig.queue())
                .value_or("") == "");
      ++checked;
    }
  }
  CHECK(checked >= 4);
}

void check_passes(const std::string& tests, const Words& variables, const Words& more = {}) {
  const Finished finished =
      Running(joined({own_program(), "--no-skip", "--test-case=" + tests}, more), variables).wait();
  CHECK_MESSAGE((finished.status == 0 || finished.status == skipped_status), finished.out, finished.err);
  CHECK_MESSAGE(!contains(finished.out, " 0 passed"), finished.out);
}

// gfx90a has the layouts of gfx942. The plain run takes one target of each family.
TEST_CASE("the cooperative GEMM has the known answers through each stand-in") {
  std::vector targets{"gfx942", "gfx1100", "dg2"};
  if (is_full_run()) targets.insert(targets.end(), {"gfx950", "gfx1201", "pvc"});
  for (const char* target : targets) {
    SUBCASE(target)
    check_passes("emulated products", joined(joined(emulated_gpu(target), on_pocl()),
                                             {"TILEFIT_TEST_FULL=" + environment("TILEFIT_TEST_FULL")}));
  }
}

// The tests of BLAS's promises, for that variant alone. The cache's keys do not see the stand-ins, so its folder does.
Words with_table(const Words& gpu) {
  const Words runtime = on_intel_runtime().empty() ? on_pocl() : on_intel_runtime();
  return joined(joined(gpu, runtime), {"TILEFIT_TEST_VARIANT=gemm_cooperative",
                                       "TILEFIT_TEST_CACHE=" + built("../emulated-programs/" + hash_of(gpu.back()))});
}

void check_table(const std::string& target) {
  ONLY_IN_THE_FULL_RUN();
  // bf16 has the layout of f16, and gfx950 the wider types of gfx942.
  check_passes("GEMM *", with_table(emulated_gpu(target)),
               {"--source-file=*/gemm_test.cpp",
                target == "gfx942" ? "--subcase-exclude=bf16" : "--subcase-exclude=bf16,f32,f64"});
}

TEST_CASE("MFMA keeps BLAS's promises at 64 lanes") { check_table("gfx942"); }
TEST_CASE("MFMA of gfx950 keeps BLAS's promises at 64 lanes") { check_table("gfx950"); }
TEST_CASE("WMMA of gfx11 keeps BLAS's promises at 32 lanes") { check_table("gfx1100"); }
TEST_CASE("WMMA of gfx12 keeps BLAS's promises at 32 lanes") { check_table("gfx1201"); }
TEST_CASE("XMX keeps BLAS's promises at 16 lanes") { check_table("pvc"); }
TEST_CASE("XMX keeps BLAS's promises at 8 lanes") { check_table("dg2"); }

TEST_CASE("a planted swap of two lanes in one layout fails those tests for that layout alone") {
  ONLY_IN_THE_FULL_RUN();
  const Words gpu = emulated_gpu("gfx942", "#define PLANTED_SWAP MFMA_F64");
  const auto run = [&](const std::string& type) {
    return Running({own_program(), "--test-case=GEMM in native f32 hides*", "--subcase-exclude=" + type},
                   with_table(gpu))
        .wait();
  };
  const Finished swapped = run("f32");
  CHECK(swapped.status == 1);
  CHECK_MESSAGE(contains(swapped.out, "wrong answer"), swapped.out);
  const Finished other = run("f64");
  CHECK_MESSAGE(other.status == 0, other.out, other.err);
}

// What works with sub-groups or device-wide atomics, and what takes its place elsewhere, in the form that a GPU gets.
TEST_CASE("emulated factors" * doctest::skip()) {
  const Rig rig;
  const DeviceInfo& device = rig.device().info();
  REQUIRE((device.sub_group_size > 0 && device.has_device_atomics));
  Compiler compiler(rig.device(), BinaryCache());
  const Type wide = device.has_f64 ? Type::f64 : Type::f32;
  const auto check = [&](const Variant& variant, const Problem& problem) {
    // A CPU takes half a minute to compile the schedule of tiles.
    const std::vector<Config> configs =
        sample_configs(variant, {problem, device}, &variant == &cholesky_tiles() ? 0 : 1);
    REQUIRE(!configs.empty());
    for (const Config& config : configs) {
      const Choice choice = with_children(variant, config, problem, first_defaults(built_in_variants(), device));
      INFO(describe(problem), " ", variant.name(), " ", describe_config(choice));
      CHECK(check_known_answers(*build_plan(choice, problem, {compiler}), problem, rig.device(), rig.queue())
                .value_or("") == "");
    }
  };
  check(update_pipeline(), {.op = ops::potrf_update, .type = wide, .n = 150, .k = 2, .uplo = Uplo::lower});
  for (const Variant* variant : {&cholesky_tiles(), &cholesky_fused()}) {
    check(*variant, {.op = ops::potrf, .type = wide, .n = 420, .batch = 2, .uplo = Uplo::lower});
    check(*variant, {.op = ops::potrf,
                     .type = variant == &cholesky_tiles() ? Type::f32 : Type::c32,
                     .n = 205,
                     .uplo = Uplo::upper,
                     .align = 8});
  }
  for (const Variant* variant : {&trsm_pipeline(), &trsm_fused()}) {
    check(*variant, {.op = ops::trsm, .type = wide, .m = 801, .n = 3, .uplo = Uplo::upper, .align = 8});
    check(*variant,
          {.op = ops::trsm, .type = Type::c32, .m = 530, .n = 1, .transa = Trans::conjugate, .uplo = Uplo::lower});
  }
}

TEST_CASE("the factorisations and solves are right at 8 and 16 and 32 and 64 lanes") {
  ONLY_IN_THE_FULL_RUN();
  SKIP_UNLESS(!on_intel_runtime().empty(), "TILEFIT_INTEL_OPENCL names no runtime with sub-groups");
  for (const char* target : {"dg2", "pvc", "gfx1100", "gfx942"}) {
    SUBCASE(target) check_passes("emulated factors", joined(emulated_gpu(target), on_intel_runtime()));
  }
}

}  // namespace
}  // namespace tilefit::test
