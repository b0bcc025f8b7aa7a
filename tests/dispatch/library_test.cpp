// When a vendor's library runs in our kernel's place, and that it keeps our promises there.
#include <doctest/doctest.h>

#include "base/text.hpp"
#include "dispatch/api/options.hpp"
#include "dispatch/select/stored_winners.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/libraries/libraries.hpp"
#include "tests/support/fake_variant.hpp"
#include "tests/support/gemm_case.hpp"
#include "tests/support/installed.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

TEST_CASE("our own kernel runs where the library is missing or wrong or switched off or could exceed a limit") {
  const User user;
  const Rig rig("cpu");
  store_beaten_winner(user.database(), rig.device().info(), {.m = 16, .n = 16, .k = 16}, "fake_library");
  const auto explain = [&](char behaviour, Options& options, Size size = 16) {
    const FakeLibrary library(std::string(behaviour != 0 ? 1 : 0, behaviour));
    const Registry registry{&gemm_plain(), &library};
    options.database(user.database()).get()->registry = &registry;
    const Handle handle = rig.handle(options);
    check_gemm(&rig, handle, {.m = size, .n = size, .k = size});
    return handle.explain();
  };
  Options options = plain_options();
  CHECK(explain(instant, options).reason == "fake_library, which beat the winner of this very problem");
  CHECK(explain(instant, options, 20).kernel == "gemm_plain");
  CHECK(contains(explain(0, options).reason,
                 "skipped fake_library, which beat the winner of this very problem: it is not installed"));
  CHECK(explain(writes_nan, options).kernel == "gemm_plain");
  CHECK(explain(instant, options.kernels(TILEFIT_KERNELS_OWN)).kernel == "gemm_plain");
  CHECK(explain(instant, options.kernels(TILEFIT_KERNELS_ANY).workspace_limit(1 << 30)).kernel == "gemm_plain");
}

TEST_CASE("the stored way of a library runs, and our own kernel where the library no longer has it") {
  const Rig rig("cpu");
  const FakeLibrary library("ii", 4);
  const Registry registry{&gemm_plain(), &library};
  const auto explain = [&](const std::string& stored) {
    const User user;
    store_beaten_winner(user.database(), rig.device().info(), {.m = 320, .n = 16, .k = 16}, stored);
    Options options = plain_options();
    options.database(user.database()).get()->registry = &registry;
    const Handle handle = rig.handle(options);
    check_gemm(&rig, handle, {.m = 320, .n = 16, .k = 16});
    return handle.explain();
  };
  CHECK(explain("fake_library_1").config == R"({"way":1})");
  CHECK(contains(explain("fake_library_2").reason,
                 "skipped fake_library_2, which beat the winner of this very problem: it has no such way"));
  for (const char* unknown : {"fake_library", "fake_library_4", "fake_library_01"})
    CHECK(explain(unknown).kernel == "gemm_plain");
}

TEST_CASE("a suggestion of cuBLASLt is proposed only under the toolkit and at the alignment that it won with") {
  SKIP_UNLESS(find_library("cublaslt") != nullptr, "this build has no CUDA");
  const DeviceInfo card = nvidia_device(90, "cuda");
  const Problem problem{.m = 64, .n = 64, .k = 64};
  const auto proposed = [&](const std::string& stored, const Problem& wanted, const DeviceInfo& device) {
    const User user;
    store_beaten_winner(user.database(), card, problem, stored);
    const auto library = rank_winners(load_catalog({user.database()}), built_in_variants(), {wanted, device}).library;
    return library ? text_of(library->choice).kernel + text_of(library->choice).config : "none";
  };
  CHECK(proposed("cublaslt_15", problem, card) == R"(cublaslt{"suggestion":15})");
  CHECK(proposed("cublaslt_16", problem, card) == "none");
  CHECK(proposed("cublaslt_3", {.m = 64, .n = 64, .k = 64, .align = 4}, card) == "none");
  DeviceInfo updated = card;
  updated.software.driver = "2";
  CHECK(proposed("cublaslt_3", problem, updated) == R"(cublaslt{"suggestion":3})");
  updated.software.compiler = "2";
  CHECK(proposed("cublaslt_3", problem, updated) == "none");
  CHECK(proposed("cublas", problem, updated) == "cublas{}");
}

TEST_ON_EACH_DEVICE("cuBLAS and CLBlast keep GEMM's promises as candidates") {
  const std::string name = rig.is_cuda() ? "cublas" : "clblast";
  SKIP_UNLESS(rig.device().info().kind != DeviceKind::cpu || is_full_run(), "it compiles slowly here");
  SKIP_UNLESS(rig.is_cuda() ? has_cublas() : is_installed({"libclblast.so.1"}), name + " is not installed");
  const User user;
  const Type type = rig.is_cuda() ? Type::f16 : Type::f32;
  const std::vector<GemmCase> cases{
      {.type = type, .m = 24, .n = 8, .k = 4096, .a = up_and_down(), .b = all(1), .c = all(NAN)},
      {.type = type,
       .m = 37,
       .n = 21,
       .k = 70,
       .transa = true,
       .alpha = 2,
       .beta = -1,
       .padding = 3,
       .offsets = {3, 1, 2}}};
  store_beaten_winner(user.database(), rig.device().info(), {.type = type, .m = 24, .n = 8, .k = 4096}, name);
  store_beaten_winner(user.database(), rig.device().info(),
                      {.type = type, .m = 37, .n = 21, .k = 70, .transa = Trans::transpose, .align = bytes_of(type)},
                      name);
  Options options = plain_options();
  const Handle handle = rig.handle(options.database(user.database()));
  for (const GemmCase& gemm : cases) {
    check_gemm(&rig, handle, gemm);
    CHECK_MESSAGE(handle.explain().kernel == name, handle.explain().reason);
  }
}

}  // namespace
}  // namespace tilefit::test
