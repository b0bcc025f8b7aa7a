// What all kinds of handle share: a device, its dispatcher, a workspace, and the latest choice.
#pragma once

#include <mutex>

#include "dispatch/api/call.hpp"
#include "dispatch/api/options.hpp"
#include "dispatch/api/recorder.hpp"

namespace tilefit {

// A call on host memory failed when it may have changed a part of its output.
struct ResultLost : Error {
  explicit ResultLost(const std::exception& cause) : Error(Fault::device, cause.what()) {}
};

// Device memory that is kept from call to call, and replaced when a call needs more.
class GrowingBuffer {
 public:
  GrowingBuffer() = default;
  GrowingBuffer(Buffer buffer, Size bytes) : buffer_(std::move(buffer)), bytes_(bytes) {}

  Memory at_least(Size bytes, Device& device) {
    if (bytes > bytes_) {
      *this = {};  // Frees first, so that old and new never have to fit together.
      *this = {device.allocate(bytes), bytes};
    }
    return buffer_.get();
  }

  const Buffer& buffer() const { return buffer_; }
  Size bytes() const { return bytes_; }

 private:
  Buffer buffer_;
  Size bytes_ = 0;
};

}  // namespace tilefit

struct tilefit_handle_s {
 public:
  virtual ~tilefit_handle_s() = default;

  void run(tilefit::Call call, const tilefit_events* events);
  void prepare(tilefit::Call call);
  // Also what the call becomes with alpha = 0.
  void prepare_for_any_alpha(const tilefit::Call& call);
  void set_math(tilefit::Math math);
  const char* query(tilefit_query_key key);
  tilefit::Size workspace_needed();
  // All the device memory that it keeps.
  tilefit::Size memory_held();
  // Only a handle on host memory has these.
  virtual void* allocate_pinned(tilefit::Size bytes);
  virtual void free_pinned(void* memory);
  const tilefit::DeviceInfo& device_info() const { return device_->info(); }

 protected:
  tilefit_handle_s(std::unique_ptr<tilefit::ProgrammableDevice> device, const tilefit_options_s& options,
                   tilefit_location location, tilefit::GrowingBuffer workspace = {});

  // Checks what can be known of the operands' memory, sets the alignment that kernels will see, selects the plans, and
  // allocates what else `execute` will need.
  virtual void arrange(tilefit::Call& call) = 0;
  // Comes before anything is compiled or allocated for a call.
  virtual void before_setup() {}
  virtual tilefit::Size operand_bytes_held() const { return 0; }
  // The plan is null for a call that has no work.
  virtual void execute(const tilefit::Call& call, const tilefit::Plan* plan, tilefit::Memory workspace,
                       const tilefit_events* events) = 0;

  // Makes it the latest choice, and gives it its workspace.
  std::shared_ptr<const tilefit::Plan> select(const tilefit::Problem& problem, bool counts_in_32_bits);
  const tilefit::Dispatcher& dispatcher() const { return dispatcher_; }
  tilefit::ProgrammableDevice& device() const { return *device_; }
  const tilefit::Buffer& workspace_buffer() const { return workspace_.buffer(); }
  void refuse_events(const tilefit_events* events) const;

 private:
  std::unique_lock<std::mutex> take_turn();
  void make_ready(tilefit::Call& call);

  std::unique_ptr<tilefit::ProgrammableDevice> device_;
  tilefit_location location_;
  tilefit::Kernels kernels_;
  tilefit::Dispatcher dispatcher_;
  tilefit::GrowingBuffer workspace_;
  tilefit::Recorder recorder_;
  tilefit::Math math_ = tilefit::Math::native;
  const tilefit::Selection* latest_ = nullptr;
  std::mutex mutex_;
};

namespace tilefit {

std::unique_ptr<tilefit_handle_s> make_opencl_handle(_cl_command_queue* queue, const tilefit_options_s& options);
std::unique_ptr<tilefit_handle_s> make_cuda_handle(CUstream_st* stream, const tilefit_options_s& options);

}  // namespace tilefit
