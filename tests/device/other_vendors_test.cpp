// What users of AMD's and Intel's GPUs get, on a CPU that describes itself as one.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "device/portable.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/registry.hpp"
#include "kernels/solve/solve.hpp"
#include "tests/support/fake_gpu.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/small_problems.hpp"
#include "tuner/run/default_workload.hpp"
#include "tuner/verify/variant_checks.hpp"

namespace tilefit::test {
namespace {

using nlohmann::json;

Words lacking_builtins(const std::string& target) { return joined(fake_gpu(target), on_pocl()); }

std::string leaders_on(const DeviceInfo& device) {
  std::vector<Problem> problems;
  for (const Type type : {Type::f64, Type::f32, Type::f16, Type::bf16}) {
    if (device.has_f64 || type != Type::f64) problems.emplace_back(square(4096)).type = type;
  }
  for (const Size n : {1024, 8192}) problems.push_back({.op = ops::potrf, .n = n, .uplo = Uplo::lower});
  problems.push_back({.op = ops::trsm, .m = 4096, .n = 1, .uplo = Uplo::lower});
  std::string names;
  for (const Problem& problem : problems) {
    const std::string_view name = leading_variant(built_in_variants(), {problem, device})->name();
    names += fmt::format("{} ", name.substr(name.find('_') + 1));
  }
  return names;
}

TEST_CASE("the leaders of the fake GPU" * doctest::skip()) {
  CHECK(leaders_on(Rig().device().info()) == environment("EXPECTED_LEADERS"));
}

TEST_CASE("each architecture's own variants lead on it") {
  const std::string cdna = "cooperative cooperative cooperative cooperative tiles panels pipeline ";
  const std::string narrow = "tiled tiled cooperative cooperative tiles panels pipeline ";
  const std::string xmx = "tiled cooperative cooperative fused fused_panels pipeline ";
  const std::string none = "tiled tiled tiled tiled tiles panels pipeline ";
  const std::vector<std::array<std::string, 3>> gpus{
      {"gfx90a:sramecc+:xnack-", cdna, "mfma bf16 32x32x8"},
      {"gfx942", cdna, "mfma bf16 32x32x8"},
      {"gfx950", cdna, "mfma bf16 32x32x16"},
      {"gfx1100", narrow, "wmma bf16 16x16x16"},
      {"gfx1201", narrow, "wmma bf16 16x16x16"},
      {"dg2", xmx, "dpas bf16 8x8x16"},
      {"pvc", "tiled " + xmx, "dpas bf16 8x16x16"},
      {"gfx1030", none, ""},
      {"wave64-gfx1100", none, ""},
      {"mesa-gfx942", "tiled tiled tiled tiled fused fused_panels fused ", ""}};
  for (const auto& gpu : gpus) {
    INFO(gpu[0]);
    const Finished finished =
        run_test_alone("the leaders of the fake GPU", joined(lacking_builtins(gpu[0]), {"EXPECTED_LEADERS=" + gpu[1]}));
    CHECK_MESSAGE(finished.status == 0, finished.out);
    const json instructions =
        User().json({"devices", "--device", "opencl"}, lacking_builtins(gpu[0]))["devices"][0]["matrix_instructions"];
    CHECK((instructions.empty() ? "" : instructions.back().get<std::string>()) == gpu[2]);
  }
}

TEST_CASE("the units of the fake twins" * doctest::skip()) {
  const DeviceInfo first = Rig("opencl:0").device().info();
  const DeviceInfo second = Rig("opencl:1").device().info();
  CHECK(first.hardware == second.hardware);
  CHECK(first.unit == "0000:83:00");
  CHECK(second.unit == "0000:c3:00");
}

TEST_CASE("two identical AMD cards are two units") {
  const Finished finished = run_test_alone("the units of the fake twins",
                                           joined(lacking_builtins("gfx942"), {"POCL_DEVICES=pthread pthread"}));
  CHECK_MESSAGE(finished.status == 0, finished.out);
}

TEST_CASE(
    "where the matrix instruction does not build or is wrong the portable kernel runs and the user is told once") {
  const Words explain{"explain", "--device", "opencl",  "--type",   "f16",
                      "--shape", "48x40x64", "--shape", "48x40x96", "--json"};
  const auto check = [&](const Words& gpu, const std::string& cause) {
    const Finished finished = User().tilefit(explain, joined(gpu, on_pocl()));
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    const json row = json::parse(finished.out)["results"][1];
    CHECK((row["kernel"] == "gemm_cooperative") == cause.empty());
    const auto is_ours = [](std::string_view line) { return line.starts_with("tilefit:"); };
    CHECK_MESSAGE(std::ranges::count_if(split(finished.err, '\n'), is_ours) == (cause.empty() ? 0 : 1), finished.err);
    if (cause.empty()) return;
    CHECK(contains(row["reason"].get<std::string>(), "its variant has failed here before"));
    CHECK_MESSAGE(
        contains(finished.err, "gemm_cooperative does not work in f16 on gfx1201, so gemm_tiled runs instead"),
        finished.err);
    CHECK_MESSAGE(contains(finished.err, cause), finished.err);
  };
  check(emulated_gpu("gfx1201"), "");
  check(fake_gpu("gfx1201"), "the OpenCL compiler failed");
  check(emulated_gpu("gfx1201", "#define PLANTED_SWAP WMMA_GFX12"), "wrong answer");
}

TEST_CASE("a portable device has nothing of its vendor's and no kernel for it holds PTX") {
  for (const char* backend : {"cuda", "opencl"}) {
    const DeviceInfo native = nvidia_device(90, backend);
    const DeviceInfo device = treated(native, Treatment::portable);
    CHECK(leaders_on(device) == "tiled tiled tiled tiled fused fused_panels fused ");
    CHECK(device.hardware.architecture.empty());
    CHECK(device.hardware != native.hardware);
    CHECK(device.cuda_capability == 90);
    CHECK_FALSE((device.caps_registers || device.has_warp_groups || device.overlaps_launches));
    for (const Problem& problem : default_workload(device, {}, Type::f64)) {
      for (const Choice& choice : default_choices(built_in_variants(), {problem, device})) {
        const Source source = choice.variant->source(choice.config, {problem, device});
        CHECK_FALSE(contains(source.defines, "PTX_LEVEL 90"));
      }
    }
  }
}

TEST_CASE("verify --all has a check of each variant on some device") {
  const DeviceInfo cpu = Rig("cpu").device().info();
  const DeviceInfo amd = with_capabilities({.hardware = {"amd", "gfx942", "gfx942", 304},
                                            .max_group_size = 256,
                                            .local_bytes = 65536,
                                            .pool_bytes = 65536,
                                            .sub_group_size = 64,
                                            .has_matrix_functions = true});
  for (const Variant* variant : built_in_variants()) {
    size_t checks = 0;
    for (const DeviceInfo& device : {cpu, amd, nvidia_device(90, "cuda")})
      checks += checks_of(*variant, built_in_variants(), device).size();
    CHECK_MESSAGE((checks >= 2 || variant->is_library()), variant->name());
  }
}

TEST_SUITE("alone") {
  TEST_CASE("TILEFIT_PORTABLE keeps its results apart and refuses other values") {
    const User user;
    const Words portable{"TILEFIT_PORTABLE=1"};
    const Words problem{"--device", "cpu", "--shape", "24"};
    user.tune_all(problem, portable);
    CHECK(user.json(joined({"explain"}, problem), portable)["results"][0]["origin"] == "tuned");
    CHECK(user.json(joined({"explain"}, problem), {"TILEFIT_PORTABLE=0"})["results"][0]["origin"] == "default");
    CHECK(user.json({"devices", "--device", "cpu"}, portable)["devices"][0]["portable"] == true);
    const Finished refused = user.tilefit({"devices"}, {"TILEFIT_PORTABLE=yes"});
    CHECK(refused.status == 2);
    CHECK(contains(refused.err, "TILEFIT_PORTABLE is 'yes'; give 0 or 1"));
  }

  TEST_CASE("a compiler that lacks the builtins is tuned without them and verify --all reports them") {
    ONLY_IN_THE_FULL_RUN();
    const User user;
    const Words gpu = lacking_builtins("gfx1100");
    const Finished tuned = user.tune_until_reached({"--device", "opencl", "--type", "f16", "--shape", "48x40x64"}, gpu);
    REQUIRE_MESSAGE(tuned.status == 0, tuned.err);
    CHECK_MESSAGE(contains(tuned.err, "is tuned without its matrix units in f16"), tuned.err);
    CHECK(user.count("SELECT count(*) FROM winners") == 1);

    const Finished verified = user.tilefit(
        {"verify", "--all", "--device", "opencl", "--op", "gemm", "--type", "f16", "--report", user.path("card.json")},
        gpu);
    CHECK_MESSAGE(verified.status == 1, verified.err);
    const json report = json::parse(read_file(user.path("card.json")).value());
    CHECK(report["finished"] == true);
    CHECK(report["devices"][0]["architecture"] == "gfx1100");
    std::map<std::string, std::string> findings;
    for (const json& row : report["results"]) findings[row["kernel"]] += row["finding"].get<std::string>() + ' ';
    CHECK(findings == std::map<std::string, std::string>{{"gemm_cooperative", "failed failed "},
                                                         {"gemm_direct", "passed passed "},
                                                         {"gemm_plain", "passed passed "},
                                                         {"gemm_tiled", "passed passed "}});
    CHECK(User().tilefit({"import", user.path("card.export.json")}).status == 0);
  }

  TEST_CASE("verify --all says at once what it cannot write and needs no database") {
    const User user;
    const Words command{"verify", "--all", "--device", "cpu", "--op", "logdet", "--type", "f32", "--report"};
    const Finished unwritable = user.tilefit(joined(command, {user.write("file", "") / "report.json"}));
    CHECK(unwritable.status == 1);
    CHECK_MESSAGE(unwritable.err.starts_with("tilefit: cannot write the report"), unwritable.err);
    const Finished passed = user.tilefit(joined(command, {user.path("report.json")}));
    CHECK_MESSAGE(passed.status == 0, passed.err);
    CHECK(contains(passed.out, "logdet_plain"));
    CHECK(contains(passed.err, "There is no export"));
    CHECK_FALSE(std::filesystem::exists(user.database()));
    CHECK(user.tilefit({"verify", "--report", user.path("other.json")}).status == 2);
  }
}

}  // namespace
}  // namespace tilefit::test
