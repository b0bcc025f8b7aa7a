// The test program. Tests also start it again, as a tuner's worker or as an application.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "kernels/gemm/gemm.hpp"
#include "tests/support/fake_variant.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/skip.hpp"
#include "tuner/worker/server.hpp"

namespace tilefit::test {

// For runner_test.sh.
TEST_SUITE("planted" * doctest::skip(environment("TILEFIT_TEST_PLANTED").empty())) {
  TEST_CASE("planted skip") { say_skipped("it is planted"); }
  TEST_CASE("planted failure after a skip") {
    say_skipped("it is planted");
    FAIL("it is planted");
  }
}

}  // namespace tilefit::test

int main(int argc, char** argv) try {
  tilefit::test::variables_at_start();
  if (argc >= 3 && std::string_view(argv[1]) == tilefit::test::fake_worker_flag) {
    // As on a card in exclusive mode, only the first worker gets the device.
    const tilefit::File device = tilefit::File::open(tilefit::environment("EXCLUSIVE_DEVICE"));
    if (device && !device.try_lock(tilefit::File::Lock::exclusive)) return 1;
    const tilefit::test::FakeGemm fake(argv[2]);
    const tilefit::test::FakeLibrary library(argc > 3 ? argv[3] : "", argc > 4 ? std::stoi(argv[4]) : 0);
    tilefit::serve_tuner({&fake, &library, &tilefit::gemm_by_reals()}, tilefit::test::fake_clock);
    return 0;
  }
  const int status = doctest::Context(argc, argv).run();
  return status == 0 && tilefit::test::has_skipped() ? tilefit::test::skipped_status : status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
