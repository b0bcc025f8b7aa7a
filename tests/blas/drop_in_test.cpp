// The drop-in BLAS under Debian's NumPy and SciPy, and where it sends their calls.
#include <doctest/doctest.h>

#include "base/text.hpp"
#include "device/backends.hpp"
#include "dispatch/offload/crossover.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/winners.hpp"
#include "tuner/host/crossover.hpp"

namespace tilefit::test {
namespace {

Finished run_numpy(const User& user, Words variables, Words more = {}) {
  variables.insert(variables.end(), {preloaded_drop_in(), "TILEFIT_LOG=1"});
  more.insert(more.begin(), {"/usr/bin/python3", TILEFIT_SOURCE_FOLDER "/tests/blas/numpy_user.py"});
  Finished finished = Running(more, user.variables(std::move(variables))).wait();
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  return finished;
}

// The log's first line for that problem.
std::string_view line_of(const Finished& finished, const std::string& problem) {
  for (const std::string_view line : split(finished.err, '\n')) {
    if (contains(line, problem)) return line;
  }
  return "";
}

std::string place_of(const Finished& finished, const std::string& problem) {
  const std::string_view line = line_of(finished, problem);
  if (line.empty()) return "nowhere";
  return line.ends_with("kernel=host") ? "host" : "device";
}

TEST_CASE("the drop-in BLAS serves NumPy from the device in threads and leaves a forked child to the host") {
  const Finished finished = run_numpy(User(), {"TILEFIT_OFFLOAD=always"}, {"threads", "fork"});
  CHECK(finished.out == "driver\n");
  for (const char* problem : {"op=gemm type=f64 m=16 ", "op=potrf type=f64 m=0 n=160 ", "op=potrs type=c32 m=0 n=160 ",
                              "op=trtri type=c32 m=0 n=160 "})
    CHECK(place_of(finished, problem) == "device");
  CHECK(place_of(finished, "op=gemm type=f64 m=200 ") == "host");
}

TEST_CASE("the drop-in BLAS offloads from the stored crossover on and loads no driver before") {
  const User user;
  CHECK(!contains(run_numpy(user, {}).err, "origin="));
  db::Store::open_for_writing(user.database())
      .set_ceilings(plain_cpu_winner().device, {{"offload_gemm_f64_order", 128}, {"offload_potrf_f64_order", 256}});
  const Finished finished = run_numpy(user, {"TILEFIT_OFFLOAD=auto"});
  CHECK(finished.out == "no driver\n");
  CHECK(place_of(finished, "op=gemm type=f64 m=16 ") == "host");
  CHECK(place_of(finished, "op=gemm type=f64 m=160 ") == "device");
  CHECK(place_of(finished, "op=potrf type=f64 m=0 n=160 ") == "host");
  CHECK(place_of(finished, "op=gemm type=c32 m=160 ") == "host");
}

TEST_CASE("the drop-in BLAS says why a crossover leaves a call on the host") {
  const auto line = [](const db::DeviceRow& device, const std::string& name, double order, Words variables = {}) {
    const User user;
    db::Store::open_for_writing(user.database()).set_ceilings(device, {{name, order}});
    return std::string(line_of(run_numpy(user, std::move(variables)), "op=gemm type=f64 m=160 "));
  };
  const db::DeviceRow cpu = plain_cpu_winner().device;
  db::DeviceRow other = cpu;
  other.model = "abacus";
  const std::string gemm = "offload_gemm_f64_order";
  CHECK(contains(line(cpu, "offload_gemm_f32_order", 128), "no crossover is stored"));
  CHECK(contains(line(cpu, gemm, 0), "never faster than the host"));
  CHECK(contains(line(cpu, gemm, 256), "below the device's crossover"));
  CHECK(contains(line(other, gemm, 128), "another device's"));
  CHECK(contains(line(cpu, gemm, 128, {"TILEFIT_DEVICE=abacus"}), "there is no device"));
}

TEST_CASE("the drop-in BLAS falls back to the host without a device and names a bad mode") {
  const User user;
  const Finished without = run_numpy(user, {"TILEFIT_OFFLOAD=always", "TILEFIT_DEVICE=abacus"});
  CHECK(contains(without.err, "all calls stay on the host"));
  CHECK(place_of(without, "op=gemm type=f64 m=160 ") == "host");
  CHECK(contains(run_numpy(user, {"TILEFIT_OFFLOAD=yes"}).err, "give auto, always or never"));
}

TEST_CASE("the drop-in BLAS leaves a factorisation to the host when the device has no buffer for it") {
  const User user;
  const Finished finished =
      run_numpy(user, {"TILEFIT_OFFLOAD=always", "TILEFIT_DEVICE=cpu", "POCL_MEMORY_LIMIT=1"}, {"large"});
  CHECK(place_of(finished, "op=potrf type=f64 m=0 n=160 ") == "device");
  CHECK(place_of(finished, "op=potrf type=f64 m=0 n=6000 ") == "host");
}

TEST_ON_EACH_DEVICE("tune measures the crossover with the host's BLAS") {
  const User user;
  const DeviceInfo device = rig.device().info();
  db::Store::open_for_writing(user.database()).set_ceilings(row_of(device), {{"memory_gbps", 1}});
  TuneSettings settings;
  settings.database = user.database();
  settings.warn = [](const std::string& warning) { FAIL_CHECK(warning); };
  const std::atomic<double> interrupted_at = never;
  settings.interrupted_at = &interrupted_at;
  TuneReport report;
  TuneResult& result = report.results.emplace_back();
  result.device = device;
  result.problem = {.m = 64, .n = 64, .k = 64};
  result.winner.emplace();
  measure_crossovers(report, settings, Budget(now() + 600, interrupted_at));
  CHECK(user.query("SELECT name FROM ceilings WHERE name LIKE 'offload%'") == Words{"offload_gemm_f32_order"});
  CHECK(contains(user.tilefit({"devices"}).out, "offload_gemm_f32 "));
}

TEST_CASE("a product is past the crossover only with enough work for each byte") {
  const TunedSettings tuned({{"offload_gemm_f32_order", 256}, {"offload_potrf_f32_order", 0}});
  CHECK(is_past_crossover({.m = 256, .n = 256, .k = 256}, tuned));
  CHECK(is_past_crossover({.type = Type::c32, .m = 256, .n = 256, .k = 256}, tuned));
  CHECK(!is_past_crossover({.m = 255, .n = 256, .k = 256}, tuned));
  CHECK(!is_past_crossover({.m = 100000, .n = 2, .k = 100000}, tuned));
  CHECK(!is_past_crossover({.op = ops::potrf, .n = 100000, .uplo = Uplo::lower}, tuned));
}

}  // namespace
}  // namespace tilefit::test
