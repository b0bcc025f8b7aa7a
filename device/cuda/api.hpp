// The CUDA driver's functions, found at run time.
#pragma once

#include <cuda.h>

#include "device/error.hpp"
#include "device/shared_library.hpp"

namespace tilefit::cuda {

struct Api {
  SharedLibrary library{"libcuda.so.1"};
  TILEFIT_SYMBOL(cuInit);
  TILEFIT_SYMBOL(cuGetErrorName);
  TILEFIT_SYMBOL(cuDeviceGetCount);
  TILEFIT_SYMBOL(cuDeviceGet);
  TILEFIT_SYMBOL(cuDeviceGetAttribute);
  TILEFIT_SYMBOL(cuDevicePrimaryCtxRetain);
  TILEFIT_SYMBOL(cuDevicePrimaryCtxRelease);
  TILEFIT_SYMBOL(cuCtxSetCurrent);
  TILEFIT_SYMBOL(cuMemAlloc);
  TILEFIT_SYMBOL(cuMemFree);
  TILEFIT_SYMBOL(cuMemcpyHtoDAsync);
  TILEFIT_SYMBOL(cuMemcpyDtoHAsync);
  TILEFIT_SYMBOL(cuMemcpyDtoDAsync);
  TILEFIT_SYMBOL(cuMemsetD8Async);
  TILEFIT_SYMBOL(cuStreamCreate);
  TILEFIT_SYMBOL(cuStreamDestroy);
  TILEFIT_SYMBOL(cuStreamSynchronize);
  TILEFIT_SYMBOL(cuLaunchKernel);
};

// Throws Fault::no_device where the driver is not installed.
inline const Api& api() {
  static const Api functions;
  return functions;
}

inline void check(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  api().cuGetErrorName(status, &name);
  fail(status == CUDA_ERROR_OUT_OF_MEMORY ? Fault::out_of_memory : Fault::device, "CUDA: {} failed with {}", call,
       name != nullptr ? name : "an unknown status");
}

}  // namespace tilefit::cuda
