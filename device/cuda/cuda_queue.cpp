#include "device/cuda/cuda_queue.hpp"

namespace tilefit::cuda {

CudaQueue::CudaQueue(Context context) : context_(std::move(context)) {
  const Current current(context_);
  check(api().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
  owned_ = own_within(context_, stream_, api().cuStreamDestroy);
}

void CudaQueue::launch(const Kernel& kernel, Size groups, int group_size, std::span<const Argument> arguments) {
  std::array<void*, 48> values;
  for (size_t i = 0; i < arguments.size(); ++i) values.at(i) = const_cast<void*>(arguments[i].data());
  std::array<CUlaunchAttribute, 2> attributes;
  unsigned count = 0;
  if (kernel.traits.starts_early) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[count++].value.programmaticStreamSerializationAllowed = 1;
  }
  if (kernel.traits.cluster > 1) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {static_cast<unsigned>(kernel.traits.cluster), 1, 1};
  }
  const CUlaunchConfig config{.gridDimX = static_cast<unsigned>(groups),
                              .gridDimY = 1,
                              .gridDimZ = 1,
                              .blockDimX = static_cast<unsigned>(group_size),
                              .blockDimY = 1,
                              .blockDimZ = 1,
                              .sharedMemBytes = static_cast<unsigned>(kernel.traits.pool_bytes),
                              .hStream = stream_,
                              .attrs = attributes.data(),
                              .numAttrs = count};
  const Current current(context_);
  check(api().cuLaunchKernelEx(&config, static_cast<CUfunction>(kernel.handle), values.data(), nullptr),
        "cuLaunchKernelEx");
}

void CudaQueue::copy(Memory to, Memory from, Size bytes) {
  const Current current(context_);
  check(api().cuMemcpyDtoDAsync(address_of(to), address_of(from), bytes, stream_), "cuMemcpyDtoDAsync");
}

void CudaQueue::fill(Memory to, std::uint8_t value, Size bytes) {
  const Current current(context_);
  check(api().cuMemsetD8Async(address_of(to), value, bytes, stream_), "cuMemsetD8Async");
}

void CudaQueue::write(Memory to, Size offset, const void* from, Size bytes) {
  const Current current(context_);
  check(api().cuMemcpyHtoDAsync(address_of(to, offset), from, bytes, stream_), "cuMemcpyHtoDAsync");
  finish();
}

void CudaQueue::read(void* to, Memory from, Size offset, Size bytes) {
  const Current current(context_);
  check(api().cuMemcpyDtoHAsync(to, address_of(from, offset), bytes, stream_), "cuMemcpyDtoHAsync");
  finish();
}

void CudaQueue::write_columns(Memory to, const std::byte* from, Columns columns) {
  move_columns({.srcMemoryType = CU_MEMORYTYPE_HOST,
                .srcHost = from,
                .srcPitch = static_cast<size_t>(columns.host_step),
                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                .dstDevice = address_of(to),
                .dstPitch = static_cast<size_t>(columns.bytes)},
               columns);
}

void CudaQueue::read_columns(std::byte* to, Memory from, Columns columns) {
  move_columns({.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                .srcDevice = address_of(from),
                .srcPitch = static_cast<size_t>(columns.bytes),
                .dstMemoryType = CU_MEMORYTYPE_HOST,
                .dstHost = to,
                .dstPitch = static_cast<size_t>(columns.host_step)},
               columns);
}

void CudaQueue::move_columns(CUDA_MEMCPY2D ends, Columns columns) {
  ends.WidthInBytes = columns.bytes;
  ends.Height = columns.count;
  const Current current(context_);
  check(api().cuMemcpy2DAsync(&ends, stream_), "cuMemcpy2DAsync");
  finish();
}

void CudaQueue::finish() {
  const Current current(context_);
  check(api().cuStreamSynchronize(stream_), "cuStreamSynchronize");
}

std::optional<double> CudaQueue::time_on_device(const std::function<void()>& work) {
  const Current current(context_);
  for (std::shared_ptr<CUevent_st>& event : events_) {
    if (event) continue;
    CUevent made = nullptr;
    check(api().cuEventCreate(&made, CU_EVENT_DEFAULT), "cuEventCreate");
    event = own_within(context_, made, api().cuEventDestroy);
  }
  check(api().cuEventRecord(events_[0].get(), stream_), "cuEventRecord");
  work();
  check(api().cuEventRecord(events_[1].get(), stream_), "cuEventRecord");
  finish();
  float milliseconds = 0;
  check(api().elapsed_time(&milliseconds, events_[0].get(), events_[1].get()), "cuEventElapsedTime");
  return milliseconds * 1e-3;
}

void CudaQueue::call_natively(const std::function<void()>& call) {
  const Current current(context_);
  call();
}

bool CudaQueue::is_capturing() const {
  const Current current(context_);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(api().cuStreamIsCapturing(stream_, &status), "cuStreamIsCapturing");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace tilefit::cuda
