#include <doctest/doctest.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "device/compiler.hpp"
#include "device/opencl/opencl_program.hpp"
#include "dispatch/select/stored.hpp"
#include "tests/support/rig.hpp"

namespace tilefit::test {
namespace {

TEST_CASE("drivers' names for one piece of hardware give one identity") {
  const auto same = [](const char* vendor_a, const char* name_a, const char* vendor_b, const char* name_b) {
    return normalise_hardware(vendor_a, name_a, "", 8) == normalise_hardware(vendor_b, name_b, "", 8);
  };
  CHECK(same("Advanced Micro Devices, Inc.", "Fiji", "Advanced Micro Devices, Inc.", "gfx803"));
  CHECK(same("AMD", "AMD Radeon RX 6800 (navi21, LLVM 15.0.6, DRM 3.49, 6.1.0)", "Advanced Micro Devices, Inc.",
             "gfx1030:xnack-"));
  for (const auto& [chip, set] :
       {std::pair("navi22", "gfx1031"), {"navi32", "gfx1101"}, {"renoir", "gfx90c:xnack-"}, {"gfx1103_r1", "gfx1103"}})
    CHECK(same("AMD", fmt::format("AMD Radeon (radeonsi, {}, LLVM 19.1.7, DRM 3.61)", chip).c_str(), "AMD", set));
  // As a release that did not know the chip has stored it.
  CHECK(
      hardware_of({"amd", "radeon rx 6700 xt", "", 40, "opencl", "", "", "AMD Radeon RX 6700 XT (navi22, LLVM 15.0.6)"})
          .model == "gfx1031");
  CHECK(same("NVIDIA Corporation", "NVIDIA GeForce RTX 3090", "NVIDIA Corporation", "GeForce RTX 3090"));
  CHECK(same("Intel", "Mesa Intel(R) UHD Graphics 620 (KBL GT2)", "Intel(R) Corporation", "Intel(R) UHD Graphics 620"));
  CHECK(same("GenuineIntel", "pthread-skylake-avx512-Intel(R) Xeon(R) Processor", "Intel(R) Corporation",
             "Intel(R) Xeon(R) Processor"));
  CHECK(same("AuthenticAMD", "cpu-znver3-AMD EPYC 7763 64-Core Processor", "AuthenticAMD",
             "pthread-haswell-AMD EPYC 7763 64-Core Processor"));
  CHECK_FALSE(same("NVIDIA", "GeForce RTX 3090", "NVIDIA", "GeForce RTX 3090 Ti"));
  CHECK_FALSE(same("AMD", "gfx803", "AMD", "gfx900"));
}

TEST_CASE("the binary cache refuses damaged entries and keeps within its capacity") {
  const TemporaryFolder folder;
  const BinaryCache cache(folder.path(), 2500);
  const Path file = folder.path() / "a.tilefit-binary";
  cache.store("a", std::string(1000, 'a'));
  CHECK(cache.load("a") == std::string(1000, 'a'));
  std::filesystem::resize_file(file, 900);
  CHECK_FALSE(cache.load("a"));

  cache.store("a", std::string(1000, 'a'));
  std::filesystem::last_write_time(file, std::filesystem::last_write_time(file) - std::chrono::hours(1));
  REQUIRE(publish_file(folder.path() / "not-ours", std::string(5000, 'x')));
  cache.store("b", std::string(1000, 'b'));
  cache.store("c", std::string(1000, 'c'));
  CHECK_FALSE(cache.load("a"));
  CHECK(cache.load("b"));
  CHECK(std::filesystem::exists(folder.path() / "not-ours"));
}

TEST_CASE("a cache that cannot be written holds nothing and fails nothing") {
  const TemporaryFolder folder;
  REQUIRE(publish_file(folder.path() / "file", ""));
  const BinaryCache cache(folder.path() / "file" / "cache");
  cache.store("a", "binary");
  CHECK_FALSE(cache.writable());
  CHECK_FALSE(cache.load("a"));
}

TEST_CASE("a build failure carries the compiler's words") {
  const Rig rig;
  Compiler compiler(rig.device(), BinaryCache());
  try {
    compiler.program({.name = "broken", .files = {"KERNEL(1) f() { no_such_thing = 1; }"}});
    FAIL("it compiled");
  } catch (const Error& error) {
    CHECK(error.fault() == Fault::build);
    CHECK(contains(error.what(), "no_such_thing"));
  }
}

TEST_CASE("spills are read from a build log") {
  CHECK(opencl::spill_bytes_in("0 bytes stack frame, 0 bytes spill stores\n 72 bytes stack frame, 136 bytes spill "
                               "stores, 9 bytes spill loads") == 136);
  CHECK(opencl::spill_bytes_in("") == 0);
}

}  // namespace
}  // namespace tilefit::test
