// An NVIDIA device as far as compiling goes. It holds no context, of which a card in exclusive mode has only one.
#pragma once

#include "device/cuda/nvrtc.hpp"
#include "device/device.hpp"

namespace tilefit::cuda {

// Plans can be built for it and their programs cached, but nothing runs.
class CudaCompiler : public ProgrammableDevice {
 public:
  // Null for a device that only a vendor's library is to use.
  CudaCompiler(DeviceInfo info, const Nvrtc* nvrtc) : info_(std::move(info)), nvrtc_(nvrtc) {}

  const DeviceInfo& info() const final { return info_; }
  std::string_view prelude() const final { return compiler_prelude(); }
  std::string build_options(int register_cap) const final {
    return compiler_options(info_.cuda_capability, register_cap);
  }
  std::unique_ptr<Program> compile(const std::string& source, const std::string& options) override;

  std::unique_ptr<Program> load(const std::string& binary, const std::string& options) override;
  Buffer allocate(Size bytes) override;
  std::unique_ptr<Queue> make_queue() override;

 private:
  DeviceInfo info_;
  const Nvrtc* nvrtc_;
};

}  // namespace tilefit::cuda
