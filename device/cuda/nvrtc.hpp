// NVIDIA's run-time compiler. It needs no driver and no GPU, and does not come with the driver.
#pragma once

#include <string>
#include <string_view>

namespace tilefit::cuda {

struct CompilerVersion {
  int major = 0;
  int minor = 0;
};

// All throw Fault::no_device where NVRTC is not installed.
CompilerVersion compiler_version();
bool compiles_for(int capability);
// Machine code. Throws Fault::build.
std::string compile_to_binary(const std::string& source, const std::string& options);

std::string compiler_options(int capability, int register_cap);
std::string_view compiler_prelude();
// The extensions of this one capability are not carried forward to later ones.
constexpr int warp_group_capability = 90;

}  // namespace tilefit::cuda
