// The library in a process that is set up in its own way: it works or says why not, and leaves all as it was.
#include <doctest/doctest.h>

#include <algorithm>

#include "base/text.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

// The lines of tests/support/host_program.c, with "status" for each failed call. `limits` are options of ulimit.
Words outcomes(const User& user, Words steps, Words variables = {}, const std::string& limits = "",
               std::string* output = nullptr) {
  steps.insert(steps.begin(), built("tilefit-test-host"));
  if (!limits.empty()) steps.insert(steps.begin(), {"bash", "-c", "ulimit " + limits + R"( && exec "$0" "$@")"});
  const Finished finished = Running(steps, user.variables(std::move(variables))).wait();
  CHECK_MESSAGE(finished.status == 0, finished.err);
  if (output != nullptr) *output = finished.out;
  Words lines;
  for (const std::string_view line : split(trim(finished.out), '\n'))
    lines.emplace_back(line.starts_with("status:") ? "status" : line);
  return lines;
}

// PoCL then has to compile and link.
std::string cold_driver(const User& user) { return "POCL_CACHE_DIR=" + user.path("pocl").string(); }

constexpr const char* no_cache = "TILEFIT_CACHE=/proc/none";

TEST_CASE("a default that is miscompiled never gives a wrong result with or without a cache") {
  const User user;
  const std::string miscompiles = "POCL_EXTRA_BUILD_FLAGS=-D_cl_sqrt=_cl_cbrt -D_cl_rsqrt=_cl_cbrt";
  for (const Words& variables : {Words{miscompiles}, Words{miscompiles, no_cache}}) {
    std::string output;
    CHECK(outcomes(user, {"factor", "factor", "anew"}, variables, "", &output) == Words(3, "status"));
    CHECK_MESSAGE(contains(output, "wrong answer"), output);
  }
  // Neither is the failure held against a sound compiler, nor does a pass vouch for what is compiled later.
  CHECK(outcomes(user, {"factor"}) == Words{"right"});
  for (const auto& entry : std::filesystem::directory_iterator(user.path("cache"))) {
    if (entry.is_regular_file()) std::filesystem::remove(entry);
  }
  CHECK(outcomes(user, {"factor"}, {miscompiles}) == Words{"status"});
}

TEST_CASE("four threads make a process's first handles at once") {
  const User user;
  // To sort several platforms, the loader would discover their devices under its own lock, and so hide a race.
  for (int run = 0; run < 5; ++run)
    CHECK(outcomes(user, {"threads"}, {"OCL_ICD_PLATFORM_SORT=none"}) == Words(4, "right"));
}

TEST_CASE("a process keeps its signal handlers and gets its signals") {
  const User user;
  CHECK(outcomes(user, {"handlers", "factor", "destroy"}, {no_cache}) == Words{"right"});
  CHECK(outcomes(user, {"factor", "await-signal"}, {no_cache}) == Words{"right"});
}

TEST_CASE("a first call works where children are ignored or reaped") {
  for (const char* step : {"ignore-children", "reap-children"}) {
    const User user;
    const Words variables{cold_driver(user), preloaded_drop_in(), "TILEFIT_OFFLOAD=always",
                          "TILEFIT_RECORD=" + user.path("calls").string()};
    CHECK(outcomes(user, {step, "blas"}, variables) == Words{"right"});
    CHECK_MESSAGE(contains(read_file(user.path("calls")).value_or(""), "gemm,f64,8,8,8"),
                  "it did not run on the device");
  }
}

TEST_CASE("without a linker the drop-in uses the host and the library says so or uses its cache") {
  const User user;
  const Words variables{cold_driver(user), "PATH=/nowhere", preloaded_drop_in(), "TILEFIT_OFFLOAD=always"};
  std::string output;
  CHECK(outcomes(user, {"blas", "factor"}, variables, "", &output) == Words{"right", "status"});
  CHECK_MESSAGE(contains(output, "ld on PATH"), output);
  CHECK(outcomes(user, {"factor"}) == Words{"right"});
  CHECK(outcomes(user, {"factor"}, variables) == Words{"right"});
}

TEST_CASE("floating-point traps and rounding neither disturb a call nor change") {
  const User user;
  CHECK(outcomes(user, {"trap-all", "factor", "factor"}) == Words(2, "right"));
  CHECK(outcomes(user, {"round-up", "factor"}, {no_cache}) == Words{"right"});
  CHECK(outcomes(user, {"start-driver", "trap", "own-queue"}, {no_cache}) == Words{"right"});
  // The driver's threads have the traps too.
  CHECK(outcomes(user, {"trap", "start-driver", "own-queue"}, {no_cache}) == Words{"status"});
  // The host's BLAS rounds as the program wants, and a device would not.
  const Words variables{preloaded_drop_in(), "TILEFIT_OFFLOAD=always", "TILEFIT_LOG=1"};
  const Finished finished = Running({built("tilefit-test-host"), "round-up", "blas"}, user.variables(variables)).wait();
  CHECK(finished.out == "right\n");
  CHECK_MESSAGE((contains(finished.err, "does not round to the nearest") && !contains(finished.err, "origin=")),
                finished.err);
}

TEST_CASE("nothing hangs in a forked child") {
  const User user;
  const Words drop_in{preloaded_drop_in(), "TILEFIT_OFFLOAD=always"};
  std::string output;
  CHECK(outcomes(user, {"factor", "fork", "factor", "anew", "blas", "destroy"}, drop_in, "", &output) ==
        Words{"right", "status", "status", "right"});
  CHECK_MESSAGE(contains(output, "forked"), output);
  CHECK(outcomes(user, {"start-driver", "fork", "anew", "own-queue", "blas"}, drop_in) ==
        Words{"status", "status", "right"});
  CHECK(outcomes(user, {"fork", "start-driver", "anew", "own-queue"}) == Words(2, "right"));
}

TEST_CASE("a first call works on a small stack and in a thread that is being cancelled") {
  const User user;
  CHECK(outcomes(user, {"small-stack"}, {cold_driver(user), no_cache}, "-s 128") == Words{"right"});
  // The thread ends when it prints, which is after the call.
  const Words after_cancelling = outcomes(user, {"cancelled", "factor"}, {no_cache});
  CHECK(std::ranges::count(after_cancelling, "right") == std::ssize(after_cancelling));
}

TEST_CASE("a limit that a driver would abort on gives a status and sends the drop-in to the host") {
  const User user;
  // With one thread, OpenBLAS fits within the limit of memory.
  const Words variables{cold_driver(user), preloaded_drop_in(), "TILEFIT_OFFLOAD=always", "OPENBLAS_NUM_THREADS=1"};
  for (const std::string limit : {"-f 100", "-n 12", "-v 500000", "-d 300000"}) {
    INFO(limit);
    std::string output;
    CHECK(outcomes(user, {"factor", "blas"}, variables, limit, &output) == Words{"status", "right"});
    CHECK_MESSAGE((contains(output, "ulimit") && contains(output, limit.substr(0, 2))), output);
  }
}

TEST_CASE("a first call from an exit handler gives a status") {
  CHECK(outcomes(User(), {"at-exit", "factor"}, {no_cache}) == Words{"right", "status"});
}

}  // namespace
}  // namespace tilefit::test
