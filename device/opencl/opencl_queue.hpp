// An OpenCL command queue that keeps its work in order, also when the queue itself does not.
#pragma once

#include <memory_resource>
#include <vector>

#include "device/device.hpp"
#include "device/opencl/api.hpp"

namespace tilefit::opencl {

class OpenclQueue final : public Queue {
 public:
  // Retains the queue.
  explicit OpenclQueue(cl_command_queue queue);

  void launch(const Kernel& kernel, Size groups, int group_size, std::span<const Argument> arguments) override;
  void copy(Memory to, Memory from, Size bytes) override;
  void fill(Memory to, std::uint8_t value, Size bytes) override;
  void write(Memory to, Size offset, const void* from, Size bytes) override;
  void read(void* to, Memory from, Size offset, Size bytes) override;
  void finish() override;
  void write_columns(Memory to, const std::byte* from, Columns columns) override;
  void read_columns(std::byte* to, Memory from, Columns columns) override;
  void hand_back(Memory shared, Size bytes) override;
  std::optional<double> time_on_device(const std::function<void()>& work) override;
  void call_natively(const std::function<void()>& call) override;
  void* native() const override { return queue_.get(); }

  // Waits, and gives the buffer's address on the host.
  std::byte* map(Memory memory, Size bytes, cl_map_flags use);
  void unmap(Memory memory, std::byte* mapped);

  // Runs `work` as one unit that starts after `wait`. If `done` is given, it receives one event that covers it all.
  // On an out-of-order queue, units that share the workspace run one after another; others are independent.
  template <class Work>
  void as_one_call(std::span<const cl_event> wait, cl_event* done, bool shares_workspace, Work&& work) {
    begin_call(wait, done != nullptr, shares_workspace);
    work();
    end_call(done);
  }

 private:
  void begin_call(std::span<const cl_event> wait, bool wants_event, bool shares_workspace);
  void end_call(cl_event* done);
  template <class Enqueue>
  void submit(const char* call, Enqueue enqueue);
  Owned<cl_event> marker();

  Owned<cl_command_queue> queue_;
  bool out_of_order_;
  bool wants_event_ = false;
  bool shares_workspace_ = false;
  std::array<cl_event, 32> room_;  // So that a call with the usual few events allocates nothing.
  std::pmr::monotonic_buffer_resource arena_{room_.data(), sizeof(room_)};
  std::pmr::vector<cl_event> wait_{&arena_};  // What the next command waits for.
  Owned<cl_event> last_;                      // The latest command of this call, where events are needed.
  Owned<cl_event> workspace_use_;  // The latest command that may touch the workspace, on an out-of-order queue.
};

}  // namespace tilefit::opencl
