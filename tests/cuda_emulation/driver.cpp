// A CUDA driver for one card, whose memory is the host's and whose kernels PoCL runs. It serves TILEFIT_PORTABLE=1.
//
// A stream runs nothing until it is waited for, so work on the wrong one shows. While one is captured, whatever real
// capturing forbids fails.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <cuda.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter, *-no-int-to-ptr)
struct CUctx_st {};
struct CUstream_st {
  std::vector<std::function<void()>> queued;
  std::vector<std::function<void()>> graph;
  bool is_capturing = false;
  static inline std::atomic<unsigned long long> made = 0;
  unsigned long long id = ++made;
};
struct CUfunc_st {
  cl_kernel kernel;
  std::vector<size_t> argument_bytes;  // 0 for a pointer.
};

namespace {

struct Card {
  Card() {
    std::array<cl_platform_id, 8> platforms{};
    cl_uint count = 0;
    clGetPlatformIDs(platforms.size(), platforms.data(), &count);
    for (cl_uint i = 0; i < count && device == nullptr; ++i) {
      std::array<char, 256> name{};
      clGetPlatformInfo(platforms.at(i), CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
      if (std::strstr(name.data(), "Portable") != nullptr)
        clGetDeviceIDs(platforms.at(i), CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    }
    opencl = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueueWithProperties(opencl, device, nullptr, nullptr);
  }

  cl_device_id device = nullptr;
  cl_context opencl;
  cl_command_queue queue;
  CUctx_st context;
  CUstream_st default_stream;
  std::set<CUstream> streams{&default_stream};
  std::map<CUdeviceptr, size_t> allocations;
  bool is_pool_exhausted = false;
  std::recursive_mutex mutex;
};

// Locked until the end of the caller's expression.
struct Locked {
  Card& card;
  std::unique_lock<std::recursive_mutex> lock{card.mutex};
  Card* operator->() const { return &card; }
};

Locked card() {
  static Card* const only = new Card;
  return {*only};
}

std::vector<CUcontext>& contexts() {
  thread_local std::vector<CUcontext> stack;
  return stack;
}

CUstream named(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY ? &card()->default_stream : stream;
}

bool is_any_capturing() {
  const Locked locked = card();
  return std::ranges::any_of(locked->streams, &CUstream_st::is_capturing);
}

CUresult enqueue(CUstream stream, std::function<void()> work) {
  const Locked locked = card();
  if (contexts().empty()) return CUDA_ERROR_INVALID_CONTEXT;
  (named(stream)->is_capturing ? named(stream)->graph : named(stream)->queued).push_back(std::move(work));
  return CUDA_SUCCESS;
}

// It starts as NaNs.
CUresult allocate(CUdeviceptr* address, size_t bytes) {
  void* memory = std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  std::memset(memory, 0xFF, bytes);
  card()->allocations[*address = std::bit_cast<CUdeviceptr>(memory)] = bytes;
  return CUDA_SUCCESS;
}

void* at(CUdeviceptr address) { return std::bit_cast<void*>(address); }

CUresult copy(void* to, const void* from, size_t bytes, CUstream stream) {
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

}  // namespace

extern "C" {

// These three are for the tests.
void emulation_capture(CUstream stream, int starts) { named(stream)->is_capturing = starts != 0; }
void emulation_replay(CUstream stream) { std::ranges::copy(stream->graph, std::back_inserter(stream->queued)); }
void emulation_exhaust_pool(int is_exhausted) { card()->is_pool_exhausted = is_exhausted != 0; }

CUresult cuInit(unsigned) { return card()->device != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE; }
CUresult cuDriverGetVersion(int* version) { return *version = 13000, CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult, const char** name) { return *name = "an emulated failure", CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int index) {
  return *device = 0, index == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  return std::snprintf(name, size, "an emulated card"), CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return *bytes = size_t{2} << 30, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute name, CUdevice) {
  *value = std::map<int, int>{{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8},
                              {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 2},
                              {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 256},
                              {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 48 << 10},
                              {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 48 << 10}}[name];
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return *context = &card()->context, CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext* context) {
  return *context = contexts().empty() ? nullptr : contexts().back(), CUDA_SUCCESS;
}
CUresult cuCtxGetDevice(CUdevice* device) { return *device = 0, CUDA_SUCCESS; }
CUresult cuCtxGetId(CUcontext, unsigned long long* number) { return *number = 1, CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext context) { return contexts().push_back(context), CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext*) { return contexts().pop_back(), CUDA_SUCCESS; }

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return card()->streams.insert(*stream = new CUstream_st), CUDA_SUCCESS;
}
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) { return *id = named(stream)->id, CUDA_SUCCESS; }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return *status = named(stream)->is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE,
         CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  if (stream == nullptr && contexts().empty()) return CUDA_ERROR_INVALID_CONTEXT;
  return cuDevicePrimaryCtxRetain(context, 0);
}

CUresult cuStreamSynchronize(CUstream stream) {
  const Locked locked = card();
  if (named(stream)->is_capturing) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  for (const auto& work : std::exchange(named(stream)->queued, {})) work();
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  cuStreamSynchronize(stream);
  card()->streams.erase(stream);
  delete stream;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  const Locked locked = card();
  if (is_any_capturing()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  std::ranges::for_each(locked->streams, cuStreamSynchronize);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return is_any_capturing() ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : allocate(address, bytes);
}
CUresult cuMemFree(CUdeviceptr address) {
  return card()->allocations.erase(address), std::free(at(address)), CUDA_SUCCESS;
}
CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps*) {
  return *pool = reinterpret_cast<CUmemoryPool>(&card()->context), CUDA_SUCCESS;
}
CUresult cuMemPoolDestroy(CUmemoryPool) { return CUDA_SUCCESS; }
CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, void*) { return CUDA_SUCCESS; }
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool, CUstream) {
  return card()->is_pool_exhausted ? CUDA_ERROR_OUT_OF_MEMORY : allocate(address, bytes);
}
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return named(stream)->is_capturing ? CUDA_SUCCESS : enqueue(stream, [=] { cuMemFree(address); });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* names, void** answers, CUdeviceptr address) {
  const Locked locked = card();
  auto holder = locked->allocations.upper_bound(address);
  if (holder == locked->allocations.begin() || address >= (--holder)->first + holder->second) return CUDA_SUCCESS;
  for (unsigned i = 0; i < count; ++i) {
    if (names[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) *static_cast<CUdeviceptr*>(answers[i]) = holder->first;
    if (names[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) *static_cast<size_t*>(answers[i]) = holder->second;
  }
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy(at(to), from, bytes, stream);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(to, at(from), bytes, stream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(at(to), at(from), bytes, stream);
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return enqueue(stream, [=] { std::memset(at(to), value, bytes); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const Locked locked = card();
  if (is_any_capturing()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  const auto* source = static_cast<const char*>(image);
  cl_program program = clCreateProgramWithSource(locked->opencl, 1, &source, nullptr, nullptr);
  *module = reinterpret_cast<CUmodule>(program);
  const cl_int status = clBuildProgram(program, 0, nullptr, "-w -cl-kernel-arg-info", nullptr, nullptr);
  return status == CL_SUCCESS ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}
CUresult cuModuleUnload(CUmodule module) {
  return clReleaseProgram(reinterpret_cast<cl_program>(module)), CUDA_SUCCESS;
}

// OpenCL does not tell a value's size, but refuses each wrong one.
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  cl_kernel kernel = clCreateKernel(reinterpret_cast<cl_program>(module), name, nullptr);
  cl_uint count = 0;
  if (clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, nullptr) != CL_SUCCESS)
    return CUDA_ERROR_NOT_FOUND;
  *function = new CUfunc_st{kernel, std::vector<size_t>(count)};
  for (cl_uint i = 0; i < count; ++i) {
    cl_kernel_arg_address_qualifier space = 0;
    clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof(space), &space, nullptr);
    const std::array<char, 16> zeros{};
    for (const size_t bytes : {4, 8, 16}) {
      if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE && clSetKernelArg(kernel, i, bytes, zeros.data()) == CL_SUCCESS)
        (*function)->argument_bytes[i] = bytes;
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute name, CUfunction) {
  return *value = name == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 256 : 0, CUDA_SUCCESS;
}
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return CUDA_SUCCESS; }

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** given, void**) {
  std::vector<std::array<void*, 2>> values(function->argument_bytes.size());
  for (size_t i = 0; i < values.size(); ++i)
    std::memcpy(values[i].data(), given[i],
                function->argument_bytes[i] != 0 ? function->argument_bytes[i] : sizeof(void*));
  return enqueue(config->hStream, [function, values, group = size_t{config->blockDimX}, groups = config->gridDimX] {
    for (cl_uint i = 0; i < values.size(); ++i) {
      const size_t bytes = function->argument_bytes[i];
      bytes != 0 ? clSetKernelArg(function->kernel, i, bytes, values[i].data())
                 : clSetKernelArgSVMPointer(function->kernel, i, values[i][0]);
    }
    const size_t all = group * groups;
    if (clEnqueueNDRangeKernel(card()->queue, function->kernel, 1, nullptr, &all, &group, 0, nullptr, nullptr) !=
        CL_SUCCESS)
      std::abort();
    clFinish(card()->queue);
  });
}

// The library looks for these too, and the tests need none.
#define MISSING(name)                   \
  CUresult missing_##name() asm(#name); \
  CUresult missing_##name() { return CUDA_ERROR_NOT_SUPPORTED; }
MISSING(cuMemHostAlloc)
MISSING(cuMemFreeHost)
MISSING(cuMemcpy2DAsync_v2)
MISSING(cuEventCreate)
MISSING(cuEventDestroy_v2)
MISSING(cuEventRecord)
MISSING(cuEventElapsedTime)
MISSING(cuTensorMapEncodeTiled)
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter, *-no-int-to-ptr)
