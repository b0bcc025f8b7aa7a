// The CUDA driver's functions, found at run time.
#pragma once

#include <cuda.h>

#include <bit>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "device/device.hpp"

namespace tilefit::cuda {

struct Api {
  SharedLibrary library{"libcuda.so.1"};
  TILEFIT_SYMBOL(cuInit);
  TILEFIT_SYMBOL(cuDriverGetVersion);
  TILEFIT_SYMBOL(cuGetErrorName);
  TILEFIT_SYMBOL(cuDeviceGetCount);
  TILEFIT_SYMBOL(cuDeviceGet);
  TILEFIT_SYMBOL(cuDeviceGetName);
  TILEFIT_SYMBOL(cuDeviceGetAttribute);
  TILEFIT_SYMBOL(cuDeviceTotalMem);
  TILEFIT_SYMBOL(cuDevicePrimaryCtxRetain);
  TILEFIT_SYMBOL(cuDevicePrimaryCtxRelease);
  TILEFIT_SYMBOL(cuCtxGetCurrent);
  TILEFIT_SYMBOL(cuCtxGetDevice);
  TILEFIT_SYMBOL(cuCtxGetId);
  TILEFIT_SYMBOL(cuCtxPushCurrent);
  TILEFIT_SYMBOL(cuCtxPopCurrent);
  TILEFIT_SYMBOL(cuCtxSynchronize);
  TILEFIT_SYMBOL(cuMemAlloc);
  TILEFIT_SYMBOL(cuMemFree);
  TILEFIT_SYMBOL(cuMemPoolCreate);
  TILEFIT_SYMBOL(cuMemPoolDestroy);
  TILEFIT_SYMBOL(cuMemPoolSetAttribute);
  TILEFIT_SYMBOL(cuMemAllocFromPoolAsync);
  TILEFIT_SYMBOL(cuMemFreeAsync);
  TILEFIT_SYMBOL(cuMemHostAlloc);
  TILEFIT_SYMBOL(cuMemFreeHost);
  TILEFIT_SYMBOL(cuMemcpy2DAsync);
  TILEFIT_SYMBOL(cuPointerGetAttributes);
  TILEFIT_SYMBOL(cuMemcpyHtoDAsync);
  TILEFIT_SYMBOL(cuMemcpyDtoHAsync);
  TILEFIT_SYMBOL(cuMemcpyDtoDAsync);
  TILEFIT_SYMBOL(cuMemsetD8Async);
  TILEFIT_SYMBOL(cuStreamCreate);
  TILEFIT_SYMBOL(cuStreamDestroy);
  TILEFIT_SYMBOL(cuStreamGetCtx);
  TILEFIT_SYMBOL(cuStreamGetId);
  TILEFIT_SYMBOL(cuStreamIsCapturing);
  TILEFIT_SYMBOL(cuStreamSynchronize);
  TILEFIT_SYMBOL(cuEventCreate);
  TILEFIT_SYMBOL(cuEventDestroy);
  TILEFIT_SYMBOL(cuEventRecord);
  // CUDA 13's header renames this one to a version that drivers before 12.8 lack.
  using ElapsedTime = CUresult(float*, CUevent, CUevent);
  ElapsedTime* elapsed_time = library.find<ElapsedTime>("cuEventElapsedTime");
  TILEFIT_SYMBOL(cuModuleLoadData);
  TILEFIT_SYMBOL(cuModuleUnload);
  TILEFIT_SYMBOL(cuModuleGetFunction);
  TILEFIT_SYMBOL(cuFuncGetAttribute);
  TILEFIT_SYMBOL(cuFuncSetAttribute);
  TILEFIT_SYMBOL(cuLaunchKernelEx);
  TILEFIT_SYMBOL(cuTensorMapEncodeTiled);
};

// Throws Fault::no_device where the driver is not installed.
inline const Api& api() { return loaded_once<Api>(); }

inline void check(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  api().cuGetErrorName(status, &name);
  fail(status == CUDA_ERROR_OUT_OF_MEMORY ? Fault::out_of_memory : Fault::device, "CUDA: {} failed with {}", call,
       name != nullptr ? name : "an unknown status");
}

inline CUdeviceptr address_of(Memory memory, Size offset = 0) { return std::bit_cast<CUdeviceptr>(memory) + offset; }

}  // namespace tilefit::cuda
