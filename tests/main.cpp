// The test program. Tests also start it again, as a tuner's worker or as an application.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "tests/support/fake_variant.hpp"
#include "tests/support/shell.hpp"
#include "tuner/worker/server.hpp"

int main(int argc, char** argv) try {
  tilefit::test::variables_at_start();
  if (argc >= 3 && std::string_view(argv[1]) == tilefit::test::fake_worker_flag) {
    const tilefit::test::FakeGemm fake(argv[2]);
    const tilefit::test::FakeLibrary library(argc > 3 ? argv[3][0] : '\0');
    tilefit::serve_tuner({&fake, &library});
    return 0;
  }
  return doctest::Context(argc, argv).run();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
