// What all kinds of handle share: a device, its dispatcher, a workspace, and the latest choice.
#pragma once

#include <mutex>

#include "dispatch/call.hpp"
#include "dispatch/options.hpp"
#include "dispatch/recorder.hpp"

namespace tilefit {

// A call on host memory failed when it may have changed a part of its output.
struct ResultLost : Error {
  explicit ResultLost(const Error& cause) : Error(cause) {}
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
  void set_math(tilefit::Math math);
  const char* query(tilefit_query_key key);
  tilefit::Size workspace_needed();
  const tilefit::DeviceInfo& device_info() const { return device_->info(); }

 protected:
  tilefit_handle_s(std::unique_ptr<tilefit::ProgrammableDevice> device, const tilefit_options_s& options,
                   tilefit_location location, tilefit::GrowingBuffer workspace = {});

  // Checks what can be known of the operands' memory, and gives the alignment that kernels will see.
  virtual int inspect(tilefit::Call& call) = 0;
  // Comes before anything is compiled or allocated for a call.
  virtual void before_setup() {}
  // Allocates what `execute` will need besides the workspace.
  virtual void reserve(const tilefit::Call& /*call*/) {}
  // The plan is null for a call that has no work.
  virtual void execute(const tilefit::Call& call, const tilefit::Plan* plan, tilefit::Memory workspace,
                       const tilefit_events* events) = 0;

  tilefit::ProgrammableDevice& device() const { return *device_; }
  const tilefit::Buffer& workspace_buffer() const { return workspace_.buffer(); }
  void refuse_events(const tilefit_events* events) const;

 private:
  tilefit::Memory make_ready(tilefit::Call& call);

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
std::unique_ptr<tilefit_handle_s> make_host_handle(const std::string& selector, const tilefit_options_s& options);

}  // namespace tilefit
