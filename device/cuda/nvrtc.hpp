// NVIDIA's run-time compiler. It needs no driver and no GPU, and does not come with the driver.
#pragma once

#include <string>
#include <string_view>

namespace tilefit::cuda {

// One release of it. Several may be installed.
class Nvrtc {
 public:
  // The newest that compiles for the card, and whose machine code a driver for that major release of CUDA loads. Throws
  // Fault::no_device, with what is wrong with each, if there is none.
  static const Nvrtc& for_device(int capability, int driver_major);

  virtual ~Nvrtc() = default;
  // "NVRTC 13.0".
  virtual std::string name() const = 0;
  // Machine code. Throws Fault::build. `log` receives what the compiler said.
  virtual std::string compile(const std::string& source, const std::string& options, std::string* log) const = 0;
};

std::string compiler_options(int capability, int register_cap);
std::string_view compiler_prelude();
// The extensions of this one capability are not carried forward to later ones.
constexpr int warp_group_capability = 90;

}  // namespace tilefit::cuda
