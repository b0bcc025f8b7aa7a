// One NVIDIA device within a CUDA context, ours or the application's.
#pragma once

#include "device/cuda/context.hpp"
#include "device/cuda/cuda_compiler.hpp"
#include "device/portable.hpp"

namespace tilefit::cuda {

class CudaDevice final : public CudaCompiler {
 public:
  CudaDevice(Context context, DeviceInfo info, const Nvrtc* nvrtc)
      : CudaCompiler(std::move(info), nvrtc), context_(std::move(context)) {}
  // The device and context that an application's stream belongs to.
  static std::unique_ptr<CudaDevice> behind(CUstream stream, Treatment treatment);
  // Within its primary context.
  static std::unique_ptr<CudaDevice> numbered(int index, Treatment treatment);

  Buffer allocate(Size bytes) override;
  std::unique_ptr<Queue> make_queue() override;
  std::unique_ptr<Program> load(const std::string& binary, const std::string& options) override;
  std::shared_ptr<std::byte> allocate_pinned(Size bytes) override;
  bool is_pinned(const std::byte* first, Size bytes) const override;
  TensorMap map_tensor(const TensorLayout& layout) const override;

  // From the pointer to the end of its allocation, where the driver knows it. Throws Fault::invalid_argument, with
  // `name`, for memory that the device cannot reach.
  std::optional<Size> bytes_from(Memory memory, std::string_view name) const;
  const Context& context() const { return context_; }

 private:
  Context context_;
};

}  // namespace tilefit::cuda
