// Other people's NVIDIA machines, behind a fake driver: old drivers, old cards, and cards in exclusive mode.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "apps/commands/commands.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "tests/support/installed.hpp"
#include "tests/support/shell.hpp"
#include "tuner/worker/compile_pool.hpp"

namespace tilefit::test {
namespace {

// See tests/support/fake_nvidia.c.
Words fake_machine(int driver, int card) {
  return {fmt::format("LD_LIBRARY_PATH={}:{}", built("../lib/fake-nvidia"), environment("LD_LIBRARY_PATH")),
          fmt::format("FAKE_DRIVER={}", driver), fmt::format("FAKE_CARD={}", card)};
}

TEST_CASE("NVRTC 12 is chosen where the driver or the card needs it") {
  const auto listing = [](int driver, int card) { return User().json({"devices"}, fake_machine(driver, card)).dump(); };
  for (const std::string& devices : {listing(12040, 90), listing(13000, 70)})
    CHECK_MESSAGE(contains(devices, R"("compiler":"NVRTC 12.4")"), devices);
  CHECK(contains(listing(12040, 120), "NVRTC 12.4 does not compile for sm_120"));
  if (is_installed({"libnvrtc.so.13"})) CHECK(contains(listing(13000, 90), R"("compiler":"NVRTC 13.)"));
}

TEST_CASE("compiling beside a taken context" * doctest::skip()) {
  const DeviceInfo card = select_devices(list_devices(), "cuda").at(0);
  CHECK_THROWS_WITH(open_device(card.id), "CUDA: cuDevicePrimaryCtxRetain failed with unavailable");
  const TemporaryFolder exchange;
  CompilePool pool(2, {{built("tilefit"), std::string(worker_command)}, variables_at_start()}, card, exchange.path(),
                   [](const std::string& warning) { FAIL_CHECK(warning); });
  const Problem problem{.m = 64, .n = 64, .k = 64};
  pool.submit({problem, default_choices(built_in_variants(), {problem, card}).front()});
  CHECK_FALSE(pool.take(600).at(0).failure);
  CHECK_FALSE(std::filesystem::is_empty(exchange.path()));
}

TEST_CASE("the tuner's compilers need no CUDA context") {
  const Finished finished = run_test_alone("compiling beside a taken context", fake_machine(12040, 90));
  CHECK_MESSAGE(finished.status == 0, finished.out, finished.err);
}

}  // namespace
}  // namespace tilefit::test
