// Problems, variants and choices as descriptions, with no device involved.
#include <doctest/doctest.h>

#include "base/error.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/core/choice.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tuner/run/default_workload.hpp"

namespace tilefit::test {
namespace {

DeviceInfo device_of(DeviceKind kind, int group_size, Size local_bytes) {
  return {.kind = kind,
          .hardware = {.compute_units = 20},
          .max_group_size = group_size,
          .vector_bytes = kind == DeviceKind::cpu ? 64 : 4,
          .local_bytes = local_bytes,
          .memory_bytes = Size{4} << 30,
          .max_allocation = Size{1} << 30,
          .has_f64 = true};
}

TEST_CASE("every default passes its own rules on large and on tiny devices and survives being stored") {
  for (const DeviceInfo& device :
       {device_of(DeviceKind::gpu, 1024, 48 << 10), device_of(DeviceKind::gpu, 64, 16 << 10),
        device_of(DeviceKind::accelerator, 1, 1 << 10), device_of(DeviceKind::cpu, 8192, 32 << 10)}) {
    for (const Type type : {Type::f32, Type::f64}) {
      for (const Problem& problem : default_workload(device, {}, type)) {
        INFO(describe(problem), " with work-groups of ", device.max_group_size);
        const std::vector<Choice> defaults = default_choices(built_in_variants(), {problem, device});
        REQUIRE(!defaults.empty());
        for (const Choice& choice : defaults) {
          CHECK(std::string(check_choice(choice, {problem, device}).reason) == "");
          CHECK((parse_choice(built_in_variants(), text_of(choice)) == choice));
        }
      }
    }
  }
}

TEST_CASE("the default workload shrinks with the device's speed in each type and with its memory") {
  DeviceInfo device = device_of(DeviceKind::gpu, 256, 32 << 10);
  const Ceilings ceilings{{"f32_gflops", 20000}, {"f64_gflops", 300}};
  CHECK(default_workload(device, ceilings, Type::f32).front().n == 4096);
  CHECK(default_workload(device, ceilings, Type::f64).front().n == 1024);
  device.memory_bytes = Size{600} << 20;
  CHECK(default_workload(device, ceilings, Type::f32).front().n == 2048);
  device.has_f64 = false;
  CHECK(default_workload(device, ceilings, Type::f64).empty());
}

TEST_CASE("a stored config holds only known names and integers") {
  const auto parse = [](const std::string& kernel, const std::string& config) {
    return parse_choice(built_in_variants(), {kernel, config, "{}"});
  };
  CHECK(parse("gemm_plain", R"({"group_size":16})").config == Config{16});
  CHECK(parse("gemm_plain", "{}").config == Config{64});
  CHECK_THROWS_WITH_AS(parse("gemm_magic", "{}"), "this release has no kernel 'gemm_magic'", Error);
  CHECK_THROWS_WITH_AS(parse("gemm_plain", R"({"x\n#include":1})"), "gemm_plain has no parameter 'x\\x0a#include'",
                       Error);
  for (const char* config :
       {R"({"group_size":"1;"})", R"({"group_size":1.5})", R"({"group_size":4294967312})", "[1]", "{"}) {
    CHECK_THROWS_AS(parse("gemm_plain", config), Error);
  }
  const Problem problem{.m = 8, .n = 8, .k = 8};
  CHECK(
      check_choice(parse("gemm_plain", R"({"group_size":17})"), {problem, device_of(DeviceKind::gpu, 256, 0)}).reason ==
      "a value is outside the space");
}

TEST_CASE("the rules refuse a config of gemm_mma with many copies in a step") {
  const Choice choice =
      parse_choice(built_in_variants(), {"gemm_mma", R"({"tile_k":128,"warps_m":1,"warps_n":1,"stages":2})", "{}"});
  const Problem problem{.type = Type::f16, .m = 512, .n = 512, .k = 512};
  CHECK(check_choice(choice, {problem, nvidia_device(90, "cuda")}).reason == "a step takes too many copies");
}

TEST_CASE("the rules refuse a config of gemm_mma whose sums fill the registers") {
  const auto reason = [](const std::string& config, int align) {
    const Problem problem{.type = Type::f64, .m = 512, .n = 512, .k = 512, .align = align};
    const Choice choice = parse_choice(built_in_variants(), {"gemm_mma", config, "{}"});
    return check_choice(choice, {problem, nvidia_device(90, "cuda")}).reason;
  };
  // Each gave wrong results on an H100, at one of these alignments.
  for (const std::string config :
       {R"({"tile_m":128,"tile_n":96,"tile_k":16,"depth_blocks":1})",
        R"({"tile_m":256,"tile_n":96,"tile_k":16,"warps_m":4,"depth_blocks":1})",
        R"({"tile_m":96,"tile_n":128,"tile_k":16,"warps_m":1,"warps_n":4,"stages":5,"depth_blocks":1})"}) {
    for (const int align : {8, 16}) CHECK(reason(config, align) == "the sums exceed the registers");
  }
  CHECK(reason(R"({"tile_m":128,"tile_n":64,"tile_k":16,"depth_blocks":1})", 8).empty());
}

TEST_CASE("the search leaves out a grid that streams much memory through few compute units if it starts early") {
  const auto reason = [](Size m, Size k, bool overlaps_launches) {
    DeviceInfo device = nvidia_device(90, "cuda");
    device.overlaps_launches = overlaps_launches;
    const Choice choice = parse_choice(built_in_variants(), {"gemm_wgmma", R"({"tile_m":256,"tile_n":64})", "{}"});
    const Problem problem{.type = Type::bf16, .m = m, .n = 48, .k = k};
    REQUIRE(check_choice(choice, {problem, device}));
    return choice.variant->worth_trying(choice.config, {problem, device}).reason;
  };
  CHECK(reason(Size{72} * 256, 7168, true) == "so few work-groups may crowd one way to memory");
  CHECK(reason(Size{72} * 256, 7168, false) == "");
  CHECK(reason(Size{72} * 256, 1024, true) == "");
  CHECK(reason(Size{120} * 256, 7168, true) == "");
}

TEST_CASE("on GeForce cards native kernels are tried in split and tf32 too") {
  for (const Math math : {Math::split, Math::tf32}) {
    const Problem problem{.math = math, .m = 4096, .n = 4096, .k = 4096};
    for (const int capability : {86, 89, 90, 120})
      CHECK(is_contender(gemm_tiled(), built_in_variants(), {problem, nvidia_device(capability, "cuda")}) ==
            (capability != 90));
  }
}

TEST_CASE("an architecture gives a device its capabilities") {
  const auto instructions = [](const DeviceInfo& device) {
    std::string text;
    for (const MatrixInstruction& instruction : device.matrix_instructions) text += describe(instruction) + ";";
    return text;
  };
  CHECK(instructions(nvidia_device(75, "cuda")).empty());
  CHECK(instructions(nvidia_device(80, "cuda")).ends_with("mma f64 8x8x4;"));
  CHECK(instructions(nvidia_device(90, "opencl")).ends_with("mma f64 16x8x8;"));
  CHECK(instructions(nvidia_device(90, "cuda")).ends_with("wgmma tf32 64x256x8;"));
  CHECK(nvidia_device(90, "opencl").unit_local_bytes == 228 << 10);
  CHECK(nvidia_device(80, "cuda").unit_local_bytes == 164 << 10);
  CHECK(with_capabilities({.hardware = {"amd", "gfx90a", "gfx90a"}}).sub_group_sizes == std::vector{64});
  CHECK(with_capabilities({.hardware = {"amd", "gfx1100", "gfx1100"}}).sub_group_sizes == std::vector{32, 64});
  CHECK(with_capabilities({.hardware = {"intel", "arc a770"}}).item_registers == 64);
  CHECK_FALSE(with_capabilities({.hardware = {"nvidia", "a100", "sm_80"}}).has_async_copy);  // No PTX: Mesa.
}

TEST_CASE("a choice's hash covers its children") {
  const Problem problem{.op = ops::potrf, .n = 512, .uplo = Uplo::lower};
  const Choice choice =
      default_choices(built_in_variants(), {problem, device_of(DeviceKind::gpu, 256, 48 << 10)}).front();
  Choice other = choice;
  other.children["panel"] = parse_choice(built_in_variants(), {"gemm_plain", "{}", "{}"});
  CHECK(source_hash_of(other, "opencl") != source_hash_of(choice, "opencl"));
}

TEST_CASE("layouts have exactly the problem's alignment") {
  Problem problem{.m = 4095, .n = 8, .k = 64};
  CHECK(packed_align(problem) == 4);
  CHECK(layouts_for(problem)[slot::a].ld == 4096);
  problem.align = 4;
  CHECK(layouts_for(problem)[slot::a].ld == 4095);
  problem.m = 128;
  CHECK(layouts_for(problem)[slot::c].ld == 129);
}

TEST_CASE("attributes survive as text and unknown ones are refused") {
  const Problem problem{.type = Type::f64, .transa = Trans::transpose, .uplo = Uplo::upper, .align = 8};
  CHECK(attributes_of(problem) == "transa=T transb=N uplo=U align=8");
  Problem read{.type = Type::f64};
  set_attributes(read, attributes_of(problem));
  CHECK((read == problem));
  CHECK_THROWS_WITH_AS(set_attributes(read, "side=L"), "unknown attribute 'side'", Error);
}

}  // namespace
}  // namespace tilefit::test
