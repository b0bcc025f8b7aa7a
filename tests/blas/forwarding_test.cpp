// A call that the drop-in does not take goes on as if the drop-in were not there.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "base/text.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

std::string output_of(const Words& command, Words variables = {}) {
  const User user;
  const Finished finished = Running(command, user.variables(std::move(variables))).wait();
  CHECK_MESSAGE(finished.status == 0, finished.err);
  return finished.out + finished.err;
}

TEST_CASE("the drop-in passes on the calls of a program with 64-bit integers as they came") {
  const Words program{built("tilefit-test-blas-64")};
  const std::string alone = output_of(program);
  REQUIRE(contains(alone, "dpotrf -2:"));
  for (const char* mode : {"TILEFIT_OFFLOAD=never", "TILEFIT_OFFLOAD=auto"})
    CHECK(output_of(program, {preloaded_drop_in(), mode}) == alone);
}

// Also after the error handler has jumped out of the host's routine.
TEST_CASE("the drop-in gives a program with 64-bit integers the results that it gives one with 32") {
  const User user;
  const auto offloaded = [&](const char* program) {
    const Finished finished =
        Running({built(program)}, user.variables({preloaded_drop_in(), "TILEFIT_OFFLOAD=always", "TILEFIT_LOG=1"}))
            .wait();
    CHECK_MESSAGE((contains(finished.err, "op=potrs") && !contains(finished.err, "kernel=host")), finished.err);
    return finished.out;
  };
  CHECK(offloaded("tilefit-test-blas-64") == offloaded("tilefit-test-blas-32"));
}

TEST_CASE("the drop-in leaves results and illegal arguments to the host's own routines") {
  const Words program{built("tilefit-test-blas-32")};
  const std::string alone = output_of(program);
  REQUIRE(contains(alone, "xerbla 'DGEMM"));
  for (const char* mode : {"TILEFIT_OFFLOAD=never", "TILEFIT_OFFLOAD=auto"})
    CHECK(output_of(program, {preloaded_drop_in(), mode}) == alone);
}

// The first two hold their BLAS. The third needs one. The fourth holds one for a library that it needs.
TEST_CASE("the drop-in sends each private plug-in to its own BLAS") {
  const auto plugin = [](int number) { return built(fmt::format("../lib/libtest_plugin_{}.so", number)); };
  const Words command{
      built("tilefit-test-plugin-host"), plugin(1), "close", plugin(2), plugin(1), plugin(3), plugin(4), plugin(2)};
  CHECK(output_of(command) == "1 gone 2 1 3 4 2 ");

  // The loader finds these first, and cannot load them.
  const User without_blas;
  for (const char* name : {"libblas.so.3", "liblapack.so.3", "libopenblas.so.0"}) without_blas.write(name, "");
  for (const std::string& system :
       {std::string("LD_LIBRARY_PATH="), "LD_LIBRARY_PATH=" + without_blas.path("").string()}) {
    for (const char* mode : {"TILEFIT_OFFLOAD=never", "TILEFIT_OFFLOAD=auto"})
      CHECK(output_of(command, {preloaded_drop_in(), mode, system}) == "1 gone 2 1 3 4 2 ");
  }
}

// Another libstdc++ or SQLite than a program's own would break it.
TEST_CASE("the drop-in brings no other library into a process") {
  const std::string maps = output_of({"cat", "/proc/self/maps"}, {preloaded_drop_in()});
  CHECK(contains(maps, "libtilefit_blas"));
  for (const char* library : {"libstdc++", "libsqlite", "libfmt", "libtilefit.so"})
    CHECK_FALSE(contains(maps, library));
}

}  // namespace
}  // namespace tilefit::test
