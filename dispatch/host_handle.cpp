// A handle on host memory: it copies the operands to the device, tightly packed, and the result back.
#include <vector>

#include "device/backends.hpp"
#include "device/error.hpp"
#include "dispatch/handle.hpp"

namespace tilefit {
namespace {

constexpr Size staging_bytes = Size{8} << 20;

// An input that the whole batch shares is copied once.
Layout on_device(const Layout& host) {
  const bool shared = host.stride == 0;
  return {host.rows, host.columns, host.rows, shared ? 0 : host.rows * host.columns, shared ? 1 : host.batch};
}

class HostHandle final : public tilefit_handle_s {
 public:
  HostHandle(std::unique_ptr<ProgrammableDevice> opened, const tilefit_options_s& options)
      : tilefit_handle_s(std::move(opened), options, TILEFIT_HOST_MEMORY), queue_(device().make_queue()) {}

 private:
  enum class Direction { to_device, to_host };

  int inspect(Call& call) override {
    const DeviceInfo& info = device().info();
    for (const CallOperand& operand : call.operands) {
      const Layout packed = on_device(operand.layout);
      const double bytes =
          static_cast<double>(packed.rows * packed.columns) * static_cast<double>(packed.batch) * operand.element_bytes;
      if (bytes > static_cast<double>(info.max_allocation)) {
        fail(Fault::out_of_memory, "{} has {:.0f} bytes, and {} holds at most {} in one buffer", operand.name, bytes,
             info.name, info.max_allocation);
      }
    }
    return packed_align(call.problem);
  }

  void reserve(const Call& call) override {
    for (size_t i = 0; i < buffers_.size(); ++i) {
      const Layout packed = on_device(call.operands[i].layout);
      matrices_[i] = {buffers_[i].at_least(packed.extent() * call.operands[i].element_bytes, device()), 0, packed.ld,
                      packed.stride};
    }
  }

  void execute(const Call& call, const Plan* plan, Memory workspace, const tilefit_events* events) override {
    refuse_events(events);
    if (plan == nullptr) return;
    for (size_t i = 0; i < matrices_.size(); ++i) {
      if (call.operands[i].is_read) transfer(call.operands[i], matrices_[i].memory, Uplo::full, Direction::to_device);
    }
    plan->enqueue(*queue_, {matrices_[0], matrices_[1], matrices_[2], matrices_[3], call.alpha, call.beta, workspace});
    queue_->finish();
    try {
      for (size_t i = 0; i < matrices_.size(); ++i) {
        if (call.operands[i].is_written)
          transfer(call.operands[i], matrices_[i].memory, call.operands[i].written_part, Direction::to_host);
      }
    } catch (const Error& error) {
      throw ResultLost(error);
    }
  }

  // Touches only `part` of each matrix on the host: the gaps may belong to another thread.
  void transfer(const CallOperand& operand, Memory memory, Uplo part, Direction direction) {
    if (!operand.is_used()) return;
    const Layout& host = operand.layout;
    const Layout packed = on_device(host);
    const Size element = operand.element_bytes;
    std::byte* const first = static_cast<std::byte*>(operand.given.memory) + operand.given.offset * element;
    if (part == Uplo::full && host.ld == packed.ld && host.stride == packed.stride) {
      if (direction == Direction::to_device) return queue_->write(memory, 0, first, packed.extent() * element);
      return queue_->read(first, memory, 0, packed.extent() * element);
    }

    const Size column_bytes = host.rows * element;
    const Size columns = packed.columns * packed.batch;
    const Size chunk = std::min(columns, ceil_div(staging_bytes, column_bytes));
    staging_.resize(std::max(std::ssize(staging_), chunk * column_bytes));
    for (Size start = 0; start < columns; start += chunk) {
      const Size count = std::min(chunk, columns - start);
      if (direction == Direction::to_host)
        queue_->read(staging_.data(), memory, start * column_bytes, count * column_bytes);
      for (Size i = 0; i < count; ++i) {
        const Size column = (start + i) % host.columns;
        const Size top = part == Uplo::lower ? column : 0;
        const Size bytes = ((part == Uplo::upper ? column + 1 : host.rows) - top) * element;
        std::byte* const user = first + host.index(top, column, (start + i) / host.columns) * element;
        std::byte* const staged = staging_.data() + i * column_bytes + top * element;
        direction == Direction::to_host ? std::memcpy(user, staged, bytes) : std::memcpy(staged, user, bytes);
      }
      if (direction == Direction::to_device)
        queue_->write(memory, start * column_bytes, staging_.data(), count * column_bytes);
    }
  }

  std::unique_ptr<Queue> queue_;
  std::array<GrowingBuffer, 4> buffers_;
  std::array<Matrix, 4> matrices_;  // The latest call's operands, within those buffers.
  std::vector<std::byte> staging_;
};

}  // namespace

std::unique_ptr<tilefit_handle_s> make_host_handle(const std::string& selector, const tilefit_options_s& options) {
  options.require_workspace_in(TILEFIT_HOST_MEMORY);
  return std::make_unique<HostHandle>(open_device(selector.empty() ? options.variable("TILEFIT_DEVICE") : selector),
                                      options);
}

}  // namespace tilefit
