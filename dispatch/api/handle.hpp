// What all kinds of handle share: a device, its dispatcher, a workspace, and the latest choice.
#pragma once

#include <atomic>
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

// All that a plan of the C interface runs. The kernels are null where there is nothing to do.
struct PlannedCall {
  Call call;  // Without memory and factors.
  int align = max_align;
  Selection selection;
  std::shared_ptr<const Plan> own_kernel;  // The selected one, unless that is a library's.
  std::shared_ptr<const Plan> scaling;     // For alpha = 0.
  Size workspace_bytes = 0;                // For any of them.
};

// Where a call runs.
struct Destination {
  void* queue = nullptr;  // A stream or a command queue; null for the handle's own.
  Memory workspace = nullptr;
  bool uses_own_workspace = false;
  const tilefit_events* events = nullptr;
};

// For the keys that describe a choice. Empty if there is none.
const char* text_about(const Selection* selection, tilefit_query_key key);

}  // namespace tilefit

struct tilefit_handle_s {
 public:
  virtual ~tilefit_handle_s() = default;

  // The call must have its factors, and is used up.
  void run(tilefit::Call& call, const tilefit_events* events);
  // For a call without its factors: also what it becomes with alpha = 0.
  void prepare(const tilefit::Call& call);
  tilefit::PlannedCall plan(const tilefit_desc_s& descriptor);
  // For a call without its factors, and with its math mode.
  tilefit::PlannedCall plan(const tilefit::Call& call);
  // `call` is the planned one, with its memory and its factors.
  void run(const tilefit::PlannedCall& planned, tilefit::Call& call, const tilefit_launch& launch);

  // The application owns it, and so does each plan. The second says whether that was the last.
  void add_owner() { ++owners_; }
  bool drop_owner() { return --owners_ == 0; }

  void set_math(tilefit::Math math);
  // Null means the environment's file.
  void set_record(const char* path);
  void synchronize();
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

  // On device memory: checks what can be known of the operands' memory, and notes how it is aligned.
  virtual void inspect(tilefit::Call& /*call*/) {}
  // The same for a workspace of the caller's.
  virtual void inspect_workspace(tilefit::Memory /*workspace*/, tilefit::Size /*needed*/) {}
  // Null on host memory, where each call waits.
  virtual tilefit::Queue* own_queue() { return nullptr; }
  // Whether `execute` finds a workspace for a call that comes without one.
  virtual bool has_pool() const { return false; }

  // Sets the alignment that kernels will see, selects the plans, and allocates what else `execute` will need.
  virtual void arrange(tilefit::Call& call);
  // Comes before anything is compiled or allocated for a call.
  virtual void before_setup() {}
  virtual tilefit::Size operand_bytes_held() const { return 0; }
  // The plan is null for a call that has no work.
  virtual void execute(const tilefit::Call& call, const tilefit::Plan* plan, const tilefit::Destination& to) = 0;

  // Makes it the latest choice, and gives it its workspace.
  std::shared_ptr<const tilefit::Plan> select(const tilefit::Problem& problem, bool counts_in_32_bits);
  const tilefit::Dispatcher& dispatcher() const { return dispatcher_; }
  tilefit::ProgrammableDevice& device() const { return *device_; }
  const tilefit::Buffer& workspace_buffer() const { return workspace_.buffer(); }
  void refuse_events(const tilefit_events* events) const;

 private:
  struct Turn {
    std::unique_lock<std::recursive_mutex> among_handles;
    std::unique_lock<std::mutex> on_this_one;
  };

  Turn take_turn();
  void take_math(tilefit::Call& call) const;
  void make_ready(tilefit::Call& call);
  void prepare_any_factors(tilefit::PlannedCall& planned);
  tilefit::PlannedCall plan_strided(const tilefit::Call& call);
  tilefit::PlannedCall plan_gathered(const tilefit::Call& call);
  template <class Copier>
  const Copier& copier(tilefit::Type type);
  tilefit::Memory kept_workspace(tilefit::Size bytes);
  void run_selected(tilefit::Call& call, const tilefit_events* events);
  const tilefit::Plan* planned_kernel(const tilefit::PlannedCall& planned, tilefit::Call& call, bool is_on_own_queue);

  std::unique_ptr<tilefit::ProgrammableDevice> device_;
  tilefit_location location_;
  tilefit::Kernels kernels_;
  tilefit::Dispatcher dispatcher_;
  tilefit::GrowingBuffer workspace_;
  tilefit::Path usual_record_;
  tilefit::Recorder recorder_{usual_record_};
  tilefit::Math math_ = tilefit::Math::native;
  const tilefit::Selection* latest_ = nullptr;
  std::mutex mutex_;
  std::atomic<int> owners_ = 1;
};

namespace tilefit {

std::unique_ptr<tilefit_handle_s> make_opencl_handle(_cl_command_queue* queue, const tilefit_options_s& options);
std::unique_ptr<tilefit_handle_s> make_cuda_handle(CUstream_st* stream, const tilefit_options_s& options);
std::unique_ptr<tilefit_handle_s> make_cuda_device_handle(int device, const tilefit_options_s& options);

}  // namespace tilefit
