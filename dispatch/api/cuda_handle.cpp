// A handle on the application's own CUDA stream and device pointers.
#include "dispatch/api/handle.hpp"

#ifdef TILEFIT_HAS_CUDA
#include <set>

#include "device/cuda/cuda_device.hpp"
#include "device/cuda/cuda_queue.hpp"
#include "device/cuda/memory_pool.hpp"
#include "device/driver_scope.hpp"

namespace tilefit {
namespace {

using cuda::CudaDevice;

void require_workspace(const CudaDevice& device, Memory memory, Size needed) {
  require(cuda::address_of(memory) % 256 == 0, "the workspace is not aligned to 256 bytes");
  const Size there = device.bytes_from(memory, "the workspace").value_or(needed);
  require(there >= needed, "the workspace should have {} bytes, and has {}", needed, there);
}

class CudaHandle final : public tilefit_handle_s {
 public:
  CudaHandle(std::unique_ptr<CudaDevice> opened, CUstream stream, const tilefit_options_s& options,
             GrowingBuffer workspace)
      : tilefit_handle_s(std::move(opened), options, TILEFIT_CUDA_MEMORY, std::move(workspace)),
        queue_(cuda_device().context(), stream) {
    if (options.uses_cuda_pool) pool_.emplace(queue_.context(), dispatcher().workspace_limit());
  }

 private:
  const CudaDevice& cuda_device() const { return static_cast<CudaDevice&>(device()); }

  void inspect(Call& call) override {
    for (CallOperand& operand : call.operands) {
      if (!operand.is_used() || operand.given.memory == nullptr) continue;
      operand.misalignment = static_cast<Size>(cuda::address_of(operand.given.memory) % max_align);
      require(operand.misalignment % operand.item_bytes() == 0, "{} is not aligned for its type", operand.name);
      const Size needed = operand.bytes_needed();
      const Size bytes = cuda_device().bytes_from(operand.given.memory, operand.name).value_or(needed);
      require(bytes >= needed, "{} needs a buffer of {} bytes, and has one of {}", operand.name, needed, bytes);
    }
  }

  void inspect_workspace(Memory workspace, Size needed) override {
    require_workspace(cuda_device(), workspace, needed);
  }
  Queue* own_queue() override { return &queue_; }
  bool has_pool() const override { return pool_.has_value(); }

  void before_setup() override {
    require(!queue_.is_capturing(), "the stream is being captured, and this call is not prepared; prepare it first");
    if (std::exchange(is_workspace_captured_, false)) captured_.insert(workspace_buffer());
  }

  void execute(const Call& call, const Plan* plan, const Destination& to) override {
    refuse_events(to.events);
    if (plan == nullptr) return;
    const auto stream = static_cast<CUstream>(to.queue != nullptr ? to.queue : queue_.native());
    cuda::CudaQueue queue(queue_.context(), stream);
    const auto enqueue = [&](Memory workspace) { plan->enqueue(queue, call.in_place(workspace)); };
    if (to.uses_own_workspace && pool_) return pool_->lend(stream, plan->workspace_bytes(), std::cref(enqueue));
    if (to.uses_own_workspace && !is_workspace_captured_) is_workspace_captured_ = queue_.is_capturing();
    enqueue(to.workspace);
  }

  bool is_workspace_captured_ = false;
  cuda::CudaQueue queue_;
  std::optional<cuda::MemoryPool> pool_;
  std::set<Buffer> captured_;  // Workspaces that graphs point to. They stay when a larger one replaces them.
};

std::unique_ptr<tilefit_handle_s> make_handle(const std::function<std::unique_ptr<CudaDevice>()>& open, CUstream stream,
                                              const tilefit_options_s& options) {
  options.require_workspace_in(TILEFIT_CUDA_MEMORY);
  std::unique_ptr<CudaDevice> device;
  start_drivers([&] { device = open(); });
  const auto [location, memory, bytes] = options.workspace;
  if (memory == nullptr) return std::make_unique<CudaHandle>(std::move(device), stream, options, GrowingBuffer());
  require(!options.uses_cuda_pool, "create: both a workspace and a pool are set");
  require_workspace(*device, memory, bytes);
  return std::make_unique<CudaHandle>(std::move(device), stream, options.within(bytes),
                                      GrowingBuffer(Buffer(memory, [](Memory) {}), bytes));
}

}  // namespace

std::unique_ptr<tilefit_handle_s> make_cuda_handle(CUstream stream, const tilefit_options_s& options) {
  return make_handle([&] { return CudaDevice::behind(stream, options.device_treatment()); }, stream, options);
}

std::unique_ptr<tilefit_handle_s> make_cuda_device_handle(int device, const tilefit_options_s& options) {
  return make_handle([&] { return CudaDevice::numbered(device, options.device_treatment()); }, nullptr, options);
}

}  // namespace tilefit
#else
std::unique_ptr<tilefit_handle_s> tilefit::make_cuda_handle(CUstream_st* /*stream*/,
                                                            const tilefit_options_s& /*options*/) {
  fail(Fault::no_device, "this tilefit was built without the CUDA toolkit's headers");
}

std::unique_ptr<tilefit_handle_s> tilefit::make_cuda_device_handle(int /*device*/, const tilefit_options_s& options) {
  return make_cuda_handle(nullptr, options);
}
#endif
