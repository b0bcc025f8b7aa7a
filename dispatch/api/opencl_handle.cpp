// A handle on the application's own OpenCL queue and buffers.
#include "base/error.hpp"
#include "device/driver_scope.hpp"
#include "device/opencl/opencl_device.hpp"
#include "device/opencl/opencl_queue.hpp"
#include "dispatch/api/handle.hpp"

namespace tilefit {
namespace {

using opencl::BufferFacts;
using opencl::OpenclDevice;

// Gives its size.
Size require_workspace(const OpenclDevice& device, Memory memory) {
  const BufferFacts facts = device.inspect(memory, "the workspace");
  require(facts.readable && facts.writable, "the workspace must be both readable and writable");
  require(facts.misalignment == 0, "the workspace wraps memory that is not aligned to 128 bytes");
  return facts.bytes;
}

class OpenclHandle final : public tilefit_handle_s {
 public:
  OpenclHandle(std::unique_ptr<OpenclDevice> device, cl_command_queue queue, const tilefit_options_s& options,
               GrowingBuffer workspace)
      : tilefit_handle_s(std::move(device), options, TILEFIT_OPENCL_MEMORY, std::move(workspace)), queue_(queue) {}

 private:
  void inspect(Call& call) override {
    for (CallOperand& operand : call.operands) {
      if (operand.is_used() && operand.given.memory != nullptr) inspect_buffer(operand);
    }
  }

  void inspect_workspace(Memory workspace, Size needed) override {
    const Size there = require_workspace(opencl_device(), workspace);
    require(there >= needed, "the workspace should have {} bytes, and has {}", needed, there);
  }

  Queue* own_queue() override { return &queue_; }
  const OpenclDevice& opencl_device() const { return static_cast<OpenclDevice&>(device()); }

  void inspect_buffer(CallOperand& operand) const {
    const BufferFacts facts = opencl_device().inspect(operand.given.memory, operand.name);
    const Size needed = operand.bytes_needed();
    require(facts.bytes >= needed, "{} needs a buffer of {} bytes, and has one of {}", operand.name, needed,
            facts.bytes);
    require(facts.writable || !operand.is_written, "{} is written, and its buffer is read-only", operand.name);
    require(facts.readable || !operand.is_read, "{} is read, and its buffer is write-only", operand.name);
    require(facts.misalignment % operand.element_bytes == 0, "{} wraps memory that is not aligned for its type",
            operand.name);
    operand.misalignment = facts.misalignment;
    operand.place = facts.place;
  }

  void execute(const Call& call, const Plan* plan, const Destination& to) override {
    const tilefit_events given = to.events != nullptr ? *to.events : tilefit_events{};
    require(given.wait_count == 0 || given.wait_list != nullptr, "events: wait_count is {}, and wait_list is null",
            given.wait_count);
    const auto enqueue_on = [&](opencl::OpenclQueue& queue) {
      queue.as_one_call({given.wait_list, given.wait_count}, given.done, to.uses_own_workspace, [&] {
        if (plan != nullptr) plan->enqueue(queue, call.in_place(to.workspace));
      });
    };
    if (to.queue == nullptr) return enqueue_on(queue_);
    auto* native = static_cast<cl_command_queue>(to.queue);
    require(opencl_device().is_behind(native), "launch: the queue is of another context or device than the handle's");
    opencl::OpenclQueue other(native);
    enqueue_on(other);
  }

  opencl::OpenclQueue queue_;
};

}  // namespace

std::unique_ptr<tilefit_handle_s> make_opencl_handle(cl_command_queue queue, const tilefit_options_s& options) {
  require(queue != nullptr, "create: queue is null");
  options.require_workspace_in(TILEFIT_OPENCL_MEMORY);
  std::unique_ptr<OpenclDevice> device;
  start_drivers([&] { device = OpenclDevice::behind(queue, options.device_treatment()); });
  if (options.workspace.memory == nullptr)
    return std::make_unique<OpenclHandle>(std::move(device), queue, options, GrowingBuffer());

  const Size bytes = require_workspace(*device, options.workspace.memory);
  return std::make_unique<OpenclHandle>(std::move(device), queue, options.within(bytes),
                                        GrowingBuffer(OpenclDevice::retain(options.workspace.memory), bytes));
}

}  // namespace tilefit
