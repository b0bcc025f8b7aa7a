#include "device/cuda/context.hpp"

namespace tilefit::cuda {

Context primary_context(CUdevice device) {
  CUcontext context = nullptr;
  check(api().cuDevicePrimaryCtxRetain(&context, device), "cuDevicePrimaryCtxRetain");
  return {context, [device](CUcontext) { api().cuDevicePrimaryCtxRelease(device); }};
}

Context context_of(CUstream stream) {
  CUcontext context = nullptr;
  const bool is_default = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  check(is_default ? api().cuCtxGetCurrent(&context) : api().cuStreamGetCtx(stream, &context), "cuStreamGetCtx");
  if (context != nullptr) return {context, [](CUcontext) {}};
  CUdevice first = 0;
  check(api().cuDeviceGet(&first, 0), "cuDeviceGet");
  return primary_context(first);
}

CUdevice device_of(const Context& context) {
  const Current current(context);
  CUdevice device = 0;
  check(api().cuCtxGetDevice(&device), "cuCtxGetDevice");
  return device;
}

Current::Current(const Context& context) noexcept {
  CUcontext current = nullptr;
  api().cuCtxGetCurrent(&current);
  pushed_ = current != context.get() && api().cuCtxPushCurrent(context.get()) == CUDA_SUCCESS;
}

Current::~Current() {
  if (pushed_) api().cuCtxPopCurrent(nullptr);
}

}  // namespace tilefit::cuda
