#include "device/opencl/opencl_queue.hpp"

namespace tilefit::opencl {
namespace {

Owned<cl_event> share(cl_event event) {
  check(api().clRetainEvent(event), "clRetainEvent");
  return Owned<cl_event>(event);
}

Owned<cl_command_queue> share(cl_command_queue queue) {
  check(api().clRetainCommandQueue(queue), "clRetainCommandQueue");
  return Owned<cl_command_queue>(queue);
}

cl_mem as_buffer(Memory memory) { return static_cast<cl_mem>(memory); }

constexpr std::array<size_t, 3> corner{};

std::array<size_t, 3> region_of(Columns columns) {
  return {static_cast<size_t>(columns.bytes), static_cast<size_t>(columns.count), 1};
}

}  // namespace

OpenclQueue::OpenclQueue(cl_command_queue queue)
    : queue_(share(queue)),
      out_of_order_((query<cl_command_queue_properties>(api().clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) &
                     CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {}

template <class Enqueue>
void OpenclQueue::submit(const char* call, Enqueue enqueue) {
  if (out_of_order_ && last_) wait_.push_back(last_.get());
  cl_event event = nullptr;
  const cl_int status = enqueue(static_cast<cl_uint>(wait_.size()), wait_.empty() ? nullptr : wait_.data(),
                                out_of_order_ || wants_event_ ? &event : nullptr);
  wait_.clear();
  check(status, call);
  last_.reset(event);
  if (out_of_order_ && shares_workspace_) workspace_use_ = share(event);
}

void OpenclQueue::begin_call(std::span<const cl_event> wait, bool wants_event, bool shares_workspace) {
  wait_.assign(wait.begin(), wait.end());
  if (shares_workspace && workspace_use_) wait_.push_back(workspace_use_.get());
  wants_event_ = wants_event;
  shares_workspace_ = shares_workspace;
  last_.reset();
}

void OpenclQueue::end_call(cl_event* done) {
  // A call with nothing to do still honours its wait list, and still gives its event.
  if (!wait_.empty() || (done != nullptr && !last_)) {
    submit("clEnqueueMarkerWithWaitList",
           [&](auto... events) { return api().clEnqueueMarkerWithWaitList(queue_.get(), events...); });
  }
  if (done != nullptr) *done = last_.release();
  wants_event_ = false;
}

// A barrier without a list waits for all that came before it.
void OpenclQueue::call_natively(const std::function<void()>& call) {
  const auto barrier = [this] {
    submit("clEnqueueBarrierWithWaitList",
           [&](auto... events) { return api().clEnqueueBarrierWithWaitList(queue_.get(), events...); });
  };
  if (!wait_.empty() || (out_of_order_ && last_)) barrier();
  last_.reset();
  call();
  if (out_of_order_) barrier();
}

void OpenclQueue::launch(const Kernel& kernel, Size groups, int group_size, std::span<const Argument> arguments) {
  const Api& cl = api();
  auto* handle = static_cast<cl_kernel>(kernel.handle);
  cl_uint index = 0;
  for (const Argument& argument : arguments) {
    check(cl.clSetKernelArg(handle, index++, argument.size(), argument.data()), "clSetKernelArg");
  }
  const auto local = static_cast<size_t>(group_size);
  const size_t global = local * groups;
  submit("clEnqueueNDRangeKernel", [&](auto... events) {
    return cl.clEnqueueNDRangeKernel(queue_.get(), handle, 1, nullptr, &global, &local, events...);
  });
}

void OpenclQueue::copy(Memory to, Memory from, Size bytes) {
  submit("clEnqueueCopyBuffer", [&](auto... events) {
    return api().clEnqueueCopyBuffer(queue_.get(), as_buffer(from), as_buffer(to), 0, 0, bytes, events...);
  });
}

void OpenclQueue::fill(Memory to, std::uint8_t value, Size bytes) {
  const cl_uint word = value * 0x01010101U;  // Drivers fill far faster by words than by bytes.
  submit("clEnqueueFillBuffer", [&](auto... events) {
    return api().clEnqueueFillBuffer(queue_.get(), as_buffer(to), &word, bytes % 4 == 0 ? 4 : 1, 0, bytes, events...);
  });
}

// A blocking write promises only that the source is free again. Other queues need the data to have arrived.
void OpenclQueue::write(Memory to, Size offset, const void* from, Size bytes) {
  submit("clEnqueueWriteBuffer", [&](auto... events) {
    return api().clEnqueueWriteBuffer(queue_.get(), as_buffer(to), CL_TRUE, offset, bytes, from, events...);
  });
  finish();
}

void OpenclQueue::read(void* to, Memory from, Size offset, Size bytes) {
  submit("clEnqueueReadBuffer", [&](auto... events) {
    return api().clEnqueueReadBuffer(queue_.get(), as_buffer(from), CL_TRUE, offset, bytes, to, events...);
  });
}

void OpenclQueue::write_columns(Memory to, const std::byte* from, Columns columns) {
  submit("clEnqueueWriteBufferRect", [&](auto... events) {
    return api().clEnqueueWriteBufferRect(queue_.get(), as_buffer(to), CL_TRUE, corner.data(), corner.data(),
                                          region_of(columns).data(), columns.bytes, 0, columns.host_step, 0, from,
                                          events...);
  });
  finish();
}

void OpenclQueue::read_columns(std::byte* to, Memory from, Columns columns) {
  submit("clEnqueueReadBufferRect", [&](auto... events) {
    return api().clEnqueueReadBufferRect(queue_.get(), as_buffer(from), CL_TRUE, corner.data(), corner.data(),
                                         region_of(columns).data(), columns.bytes, 0, columns.host_step, 0, to,
                                         events...);
  });
}

std::byte* OpenclQueue::map(Memory memory, Size bytes, cl_map_flags use) {
  void* mapped = nullptr;
  submit("clEnqueueMapBuffer", [&](auto... events) {
    cl_int status = CL_SUCCESS;
    mapped = api().clEnqueueMapBuffer(queue_.get(), as_buffer(memory), CL_TRUE, use, 0, bytes, events..., &status);
    return status;
  });
  return static_cast<std::byte*>(mapped);
}

void OpenclQueue::unmap(Memory memory, std::byte* mapped) {
  submit("clEnqueueUnmapMemObject", [&](auto... events) {
    return api().clEnqueueUnmapMemObject(queue_.get(), as_buffer(memory), mapped, events...);
  });
}

void OpenclQueue::hand_back(Memory shared, Size bytes) { unmap(shared, map(shared, bytes, CL_MAP_READ)); }

void OpenclQueue::finish() { check(api().clFinish(queue_.get()), "clFinish"); }

Owned<cl_event> OpenclQueue::marker() {
  cl_event event = nullptr;
  check(api().clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &event), "clEnqueueMarkerWithWaitList");
  return Owned<cl_event>(event);
}

std::optional<double> OpenclQueue::time_on_device(const std::function<void()>& work) {
  const Owned<cl_event> before = marker();
  work();
  const Owned<cl_event> after = marker();
  finish();
  const auto end_of = [](const Owned<cl_event>& event, cl_ulong& time) {
    return api().clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END, sizeof(time), &time, nullptr) ==
           CL_SUCCESS;
  };
  cl_ulong start = 0;
  cl_ulong end = 0;
  if (!end_of(before, start) || !end_of(after, end) || end < start) return std::nullopt;
  return static_cast<double>(end - start) * 1e-9;
}

}  // namespace tilefit::opencl
