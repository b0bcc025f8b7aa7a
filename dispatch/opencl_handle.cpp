// A handle on the application's own OpenCL queue and buffers.
#include "device/error.hpp"
#include "device/opencl/opencl_device.hpp"
#include "device/opencl/opencl_queue.hpp"
#include "dispatch/handle.hpp"

namespace tilefit {
namespace {

using opencl::BufferFacts;
using opencl::OpenclDevice;

class OpenclHandle final : public tilefit_handle_s {
 public:
  OpenclHandle(std::unique_ptr<OpenclDevice> device, cl_command_queue queue, const tilefit_options_s& options,
               GrowingBuffer workspace)
      : tilefit_handle_s(std::move(device), options, TILEFIT_OPENCL_MEMORY, std::move(workspace)), queue_(queue) {}

 private:
  int inspect(const Call& call) override {
    Size address_bits = max_align;
    for (const CallOperand& operand : call.operands) {
      if (!operand.is_used()) continue;
      const Size misalignment = operand.given.memory != nullptr ? check_buffer(operand) : 0;
      if (&operand == &call.operands.back()) continue;  // info is never read in vectors.
      address_bits |=
          misalignment | (operand.given.offset | operand.layout.ld | operand.layout.stride) * operand.element_bytes;
    }
    return static_cast<int>(address_bits & -address_bits);
  }

  Size check_buffer(const CallOperand& operand) const {
    const BufferFacts facts = static_cast<OpenclDevice&>(device()).inspect(operand.given.memory, operand.name);
    const Size needed = (operand.given.offset + operand.layout.extent()) * operand.element_bytes;
    require(facts.bytes >= needed, "{} needs a buffer of {} bytes, and has one of {}", operand.name, needed,
            facts.bytes);
    require(facts.writable || !operand.is_written, "{} is written, and its buffer is read-only", operand.name);
    require(facts.readable || !operand.is_read, "{} is read, and its buffer is write-only", operand.name);
    require(facts.misalignment % operand.element_bytes == 0, "{} wraps memory that is not aligned for its type",
            operand.name);
    return facts.misalignment;
  }

  void execute(const Call& call, const Plan* plan, Memory workspace, const tilefit_events* events) override {
    const tilefit_events given = events != nullptr ? *events : tilefit_events{};
    require(given.wait_count == 0 || given.wait_list != nullptr, "events: wait_count is {}, and wait_list is null",
            given.wait_count);
    const auto matrix = [&](size_t index) {
      const CallOperand& operand = call.operands[index];
      return operand.is_used()
                 ? Matrix{operand.given.memory, operand.given.offset, operand.layout.ld, operand.layout.stride}
                 : Matrix{};
    };
    queue_.as_one_call(
        {given.wait_list, given.wait_count}, given.done, plan != nullptr && plan->workspace_bytes() > 0, [&] {
          if (plan != nullptr)
            plan->enqueue(queue_, {matrix(0), matrix(1), matrix(2), matrix(3), call.alpha, call.beta, workspace});
        });
  }

  opencl::OpenclQueue queue_;
};

}  // namespace

std::unique_ptr<tilefit_handle_s> make_opencl_handle(cl_command_queue queue, const tilefit_options_s& options) {
  require(queue != nullptr, "create: queue is null");
  std::unique_ptr<OpenclDevice> device = OpenclDevice::behind(queue);
  if (options.workspace == nullptr)
    return std::make_unique<OpenclHandle>(std::move(device), queue, options, GrowingBuffer());

  const BufferFacts facts = device->inspect(options.workspace, "the workspace");
  require(facts.readable && facts.writable, "the workspace must be both readable and writable");
  require(facts.misalignment == 0, "the workspace wraps memory that is not aligned to 128 bytes");
  tilefit_options_s limited = options;
  limited.workspace_limit = std::min(facts.bytes, options.workspace_limit.value_or(facts.bytes));
  return std::make_unique<OpenclHandle>(std::move(device), queue, limited,
                                        GrowingBuffer(OpenclDevice::retain(options.workspace), facts.bytes));
}

}  // namespace tilefit
