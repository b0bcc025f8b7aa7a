// The ways in which GPUs' GEMMs move unaligned operands, tiles of C and the sums of slices.
#include <doctest/doctest.h>

#include "kernels/check/known_answers.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/portfolio.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/idle_queue.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/paper_device.hpp"
#include "tests/support/rig.hpp"
#include "tuner/portfolio/checks.hpp"

namespace tilefit::test {
namespace {

Choice choice_of(const char* kernel, const char* config) {
  return parse_choice(built_in_variants(), {kernel, config, "{}"});
}

// Each buffer holds only a part of its tile.
const Choice tiled = choice_of("gemm_tiled", R"({"tile_m":96,"tile_n":32,"tile_k":4,"vector_m":2,"split_k":2,
                                                 "staged_c":1,"cluster_sums":1})");
const Choice mma = choice_of("gemm_mma", R"({"tile_m":96,"stages":2,"shifted_lines":1,"staged_c":1,"cluster_sums":1})");
const Choice wgmma = choice_of("gemm_wgmma", R"({"stages":2,"store_buffers":1,"split_k":2,"defers_stores":1,
                                                 "staged_c":1,"cluster_sums":1})");

TEST_ON_EACH_DEVICE("GEMM is right through local memory and in clusters and from shifted lines") {
  const DeviceInfo& device = rig.device().info();
  SKIP_UNLESS(device.kind != DeviceKind::cpu, "there is no GPU");
  const Type type = each_of({{Type::f32}, {Type::f64}, {Type::f16}, {Type::bf16}}).type;
  SKIP_UNLESS(!needs_f64(type) || device.has_f64, "the device has no f64");
  constexpr Trans t = Trans::transpose;
  const int odd = bytes_of(type);
  const std::vector<Problem> problems{{.m = 101, .n = 67, .batch = 2, .transb = t, .align = odd, .own = {2}},
                                      {.m = 136, .n = 136, .transa = t, .uplo = Uplo::lower},
                                      {.m = 203, .n = 5, .transa = t, .align = odd, .own = {1}},
                                      {.m = 24, .n = 200, .batch = 3, .transa = t, .transb = t},
                                      {.m = 136, .n = 72, .batch = 150}};  // Several tiles for each work-group.
  Compiler compiler(rig.device(), BinaryCache());
  for (Problem problem : problems) {
    problem.type = type;
    for (const Size k : {8, 72, 136, 1000}) {
      problem.k = problem.align == max_align ? round_up(k, 8) : k - 1;
      if (problem.batch > 3 && k > 136) continue;
      for (const Choice& choice : {tiled, mma, wgmma}) {
        if (!check_choice(choice, {problem, device})) continue;
        INFO(describe(problem), " ", choice.variant->name());
        CHECK(check_known_answers(*build_plan(choice, problem, {compiler}), problem, rig.device(), rig.queue())
                  .value_or("") == "");
      }
    }
  }
}

class NotingQueue final : public IdleQueue {
 public:
  void launch(const Kernel& kernel, Size groups, int /*size*/, std::span<const Argument> /*arguments*/) override {
    launches.emplace_back(kernel.traits, groups);
  }

  std::vector<std::pair<KernelTraits, Size>> launches;
};

std::vector<std::pair<KernelTraits, Size>> launches_on(const DeviceInfo& info, const Choice& choice, const Problem& p) {
  PaperDevice device(info);
  Compiler compiler(device, BinaryCache());
  const BySlot<Layout> layouts = layouts_for(p);
  Operands operands;
  for (size_t i = 0; i < slot::info; ++i) operands[i] = {&operands[i], 0, layouts[i].ld, layouts[i].stride};
  NotingQueue queue;
  build_plan(choice, p, {compiler})->enqueue(queue, operands);
  return queue.launches;
}

TEST_CASE("a cluster adds up two slices in one launch where the device has clusters") {
  const Problem problem{.type = Type::f16, .m = 256, .n = 256, .k = 128};
  const auto launches = launches_on(nvidia_device(90, "cuda"), wgmma, problem);
  REQUIRE(launches.size() == 1);
  CHECK(launches[0].first.cluster == 2);
  CHECK(launches[0].second == 8);
  const Problem shallow{.m = 256, .n = 256, .k = 64};
  CHECK(launches_on(nvidia_device(90, "cuda"), tiled, shallow).size() == 1);
  CHECK(launches_on(nvidia_device(90, "opencl"), tiled, shallow).size() == 2);
}

TEST_CASE("a compute unit has room for its share of a launch that starts early and for no more") {
  const DeviceInfo device = nvidia_device(90, "cuda");
  const auto [traits, groups] = launches_on(device, tiled, {.m = 96, .n = 96, .k = 100000}).at(0);
  CHECK(ceil_div(groups, 132) == 2);
  CHECK(device.unit_local_bytes / (traits.pool_bytes + 1024) == 2);
}

TEST_CASE("two unaligned operands take one launch to copy and none with shifted lines") {
  const Problem problem{.type = Type::f16, .m = 2001, .n = 2001, .k = 63, .align = 2};
  CHECK(launches_on(nvidia_device(90, "cuda"), wgmma, problem).size() == 2);
  CHECK(launches_on(nvidia_device(90, "cuda"), mma, problem).size() == 1);
}

TEST_CASE("a portfolio's config is verified in a cluster also where the usual checks have none") {
  const DeviceInfo device = nvidia_device(90, "cuda");
  const Choice deep = choice_of("gemm_mma", R"({"tile_k":128,"warps_m":4,"cluster_sums":1})");
  const Problem in_cluster{.type = Type::f16, .m = 32, .n = 32, .k = 256};
  const Checks checks(family_of({in_cluster, device}).value(), device,
                      {{.type = Type::f16, .m = 512, .n = 512, .k = 16}, in_cluster});
  CHECK((checks.problems_for(deep).back() == in_cluster));
  CHECK(checks.problems_for(choice_of("gemm_mma", R"({"tile_k":128,"warps_m":4})")).size() == 3);
}

}  // namespace
}  // namespace tilefit::test
