// The OpenCL ICD loader's functions, found at run time, with owners for its handles.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>

#include "base/shared_library.hpp"

namespace tilefit::opencl {

struct Api {
  SharedLibrary library{"libOpenCL.so.1", "libOpenCL.so"};
  TILEFIT_SYMBOL(clGetPlatformIDs);
  TILEFIT_SYMBOL(clGetPlatformInfo);
  TILEFIT_SYMBOL(clGetDeviceIDs);
  TILEFIT_SYMBOL(clGetDeviceInfo);
  TILEFIT_SYMBOL(clCreateContext);
  TILEFIT_SYMBOL(clRetainContext);
  TILEFIT_SYMBOL(clReleaseContext);
  TILEFIT_SYMBOL(clCreateCommandQueue);
  TILEFIT_SYMBOL(clGetCommandQueueInfo);
  TILEFIT_SYMBOL(clRetainCommandQueue);
  TILEFIT_SYMBOL(clReleaseCommandQueue);
  TILEFIT_SYMBOL(clCreateBuffer);
  TILEFIT_SYMBOL(clGetMemObjectInfo);
  TILEFIT_SYMBOL(clRetainMemObject);
  TILEFIT_SYMBOL(clReleaseMemObject);
  TILEFIT_SYMBOL(clCreateProgramWithSource);
  TILEFIT_SYMBOL(clCreateProgramWithBinary);
  TILEFIT_SYMBOL(clBuildProgram);
  TILEFIT_SYMBOL(clGetProgramInfo);
  TILEFIT_SYMBOL(clGetProgramBuildInfo);
  TILEFIT_SYMBOL(clReleaseProgram);
  TILEFIT_SYMBOL(clCreateKernel);
  TILEFIT_SYMBOL(clCreateKernelsInProgram);
  TILEFIT_SYMBOL(clGetKernelWorkGroupInfo);
  TILEFIT_SYMBOL(clSetKernelArg);
  TILEFIT_SYMBOL(clReleaseKernel);
  TILEFIT_SYMBOL(clEnqueueNDRangeKernel);
  TILEFIT_SYMBOL(clEnqueueNativeKernel);
  TILEFIT_SYMBOL(clEnqueueCopyBuffer);
  TILEFIT_SYMBOL(clEnqueueFillBuffer);
  TILEFIT_SYMBOL(clEnqueueWriteBuffer);
  TILEFIT_SYMBOL(clEnqueueReadBuffer);
  TILEFIT_SYMBOL(clEnqueueWriteBufferRect);
  TILEFIT_SYMBOL(clEnqueueReadBufferRect);
  TILEFIT_SYMBOL(clEnqueueMapBuffer);
  TILEFIT_SYMBOL(clEnqueueUnmapMemObject);
  TILEFIT_SYMBOL(clEnqueueBarrierWithWaitList);
  TILEFIT_SYMBOL(clEnqueueMarkerWithWaitList);
  TILEFIT_SYMBOL(clFlush);
  TILEFIT_SYMBOL(clFinish);
  TILEFIT_SYMBOL(clGetEventInfo);
  TILEFIT_SYMBOL(clGetEventProfilingInfo);
  TILEFIT_SYMBOL(clRetainEvent);
  TILEFIT_SYMBOL(clReleaseEvent);
};

// Throws Fault::no_device where the loader is not installed.
inline const Api& api() {
  static const Api& loaded = loaded_once<Api>();
  return loaded;
}

std::string status_name(cl_int status);
[[noreturn]] void throw_status(cl_int status, const char* call);

inline void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw_status(status, call);
}

struct Release {
  void operator()(cl_context context) const { api().clReleaseContext(context); }
  void operator()(cl_command_queue queue) const { api().clReleaseCommandQueue(queue); }
  void operator()(cl_mem memory) const { api().clReleaseMemObject(memory); }
  void operator()(cl_program program) const { api().clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { api().clReleaseKernel(kernel); }
  void operator()(cl_event event) const { api().clReleaseEvent(event); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// One property, through any of the clGet...Info functions; `keys` are its arguments up to the property's name.
template <class Value, class Getter, class... Keys>
Value query(Getter getter, Keys... keys) {
  Value value{};
  if constexpr (std::is_same_v<Value, std::string>) {
    size_t size = 0;
    check(getter(keys..., 0, nullptr, &size), "a query");
    value.resize(size);
    check(getter(keys..., size, value.data(), nullptr), "a query");
    value.erase(value.find_last_not_of('\0') + 1);
  } else {
    check(getter(keys..., sizeof(Value), &value, nullptr), "a query");  // NOLINT(bugprone-sizeof-expression)
  }
  return value;
}

}  // namespace tilefit::opencl
