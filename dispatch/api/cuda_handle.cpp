// A handle on the application's own CUDA stream and device pointers.
#include "dispatch/api/handle.hpp"

#ifdef TILEFIT_HAS_CUDA
#include <set>

#include "device/cuda/cuda_device.hpp"
#include "device/cuda/cuda_queue.hpp"
#include "device/driver_scope.hpp"
#include "dispatch/api/overlap.hpp"

namespace tilefit {
namespace {

using cuda::CudaDevice;

class CudaHandle final : public tilefit_handle_s {
 public:
  CudaHandle(std::unique_ptr<CudaDevice> opened, CUstream stream, const tilefit_options_s& options,
             GrowingBuffer workspace)
      : tilefit_handle_s(std::move(opened), options, TILEFIT_CUDA_MEMORY, std::move(workspace)),
        queue_(cuda_device().context(), stream) {}

 private:
  const CudaDevice& cuda_device() const { return static_cast<CudaDevice&>(device()); }

  void arrange(Call& call) override {
    for (CallOperand& operand : call.operands) {
      if (!operand.is_used() || operand.given.memory == nullptr) continue;
      operand.misalignment = static_cast<Size>(cuda::address_of(operand.given.memory) % max_align);
      require(operand.misalignment % operand.element_bytes == 0, "{} is not aligned for its type", operand.name);
      const Size needed = operand.bytes_needed();
      const Size bytes = cuda_device().bytes_from(operand.given.memory, operand.name).value_or(needed);
      require(bytes >= needed, "{} needs a buffer of {} bytes, and has one of {}", operand.name, needed, bytes);
    }
    require_no_overlap(call);
    call.problem.align = call.align();
    select(call.problem, call.counts_in_32_bits());
  }

  void before_setup() override {
    require(!queue_.is_capturing(), "the stream is being captured, and this call is not prepared; prepare it first");
  }

  void execute(const Call& call, const Plan* plan, Memory workspace, const tilefit_events* events) override {
    refuse_events(events);
    if (plan == nullptr) return;
    if (plan->workspace_bytes() > 0 && queue_.is_capturing()) captured_.insert(workspace_buffer());
    plan->enqueue(queue_, call.in_place(workspace));
  }

  cuda::CudaQueue queue_;
  std::set<Buffer> captured_;  // Workspaces that graphs point to. They stay when a larger one replaces them.
};

}  // namespace

std::unique_ptr<tilefit_handle_s> make_cuda_handle(CUstream stream, const tilefit_options_s& options) {
  options.require_workspace_in(TILEFIT_CUDA_MEMORY);
  std::unique_ptr<CudaDevice> device;
  start_drivers([&] { device = CudaDevice::behind(stream); });
  const auto [location, memory, bytes] = options.workspace;
  if (memory == nullptr) return std::make_unique<CudaHandle>(std::move(device), stream, options, GrowingBuffer());
  require(cuda::address_of(memory) % 256 == 0, "the workspace is not aligned to 256 bytes");
  const Size there = device->bytes_from(memory, "the workspace").value_or(bytes);
  require(there >= bytes, "the workspace is said to have {} bytes, and has {}", bytes, there);
  return std::make_unique<CudaHandle>(std::move(device), stream, options.within(bytes),
                                      GrowingBuffer(Buffer(memory, [](Memory) {}), bytes));
}

}  // namespace tilefit
#else
std::unique_ptr<tilefit_handle_s> tilefit::make_cuda_handle(CUstream_st* /*stream*/,
                                                            const tilefit_options_s& /*options*/) {
  fail(Fault::no_device, "this tilefit was built without the CUDA toolkit's headers");
}
#endif
