/* Stands in for the driver of a card whose one context another process holds, with the functions of CUDA 12.0 alone;
 * and, under another name, for an NVRTC 12.4 that compiles everything to one byte. FAKE_DRIVER is the driver's version,
 * as 12040, and FAKE_CARD the card's compute capability, as 70. */
#include <stdio.h>
#include <stdlib.h>

enum { unavailable = 46, major_attribute = 75, minor_attribute = 76, threads_attribute = 1, units_attribute = 16 };

/* NOLINTBEGIN(readability-identifier-naming): NVIDIA's names. */
#define REFUSED(name) \
  int name(void) { return unavailable; }

#ifdef FAKE_NVRTC
int nvrtcVersion(int* major, int* minor) { return *major = 12, *minor = 4, 0; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = 2, 0; }
int nvrtcGetSupportedArchs(int* known) { return known[0] = 70, known[1] = 90, 0; }

int nvrtcCreateProgram(void) { return 0; }
int nvrtcCompileProgram(void) { return 0; }
int nvrtcGetProgramLogSize(void* program, size_t* size) { return (void)program, *size = 0, 0; }
int nvrtcGetProgramLog(void) { return 0; }
int nvrtcGetCUBINSize(void* program, size_t* size) { return (void)program, *size = 1, 0; }
int nvrtcGetCUBIN(void) { return 0; }

REFUSED(nvrtcGetErrorString)
REFUSED(nvrtcDestroyProgram)
#else
static int number_in(const char* variable) {
  const char* text = getenv(variable);
  return text != NULL ? atoi(text) : 0;
}

int cuInit(void) { return 0; }
int cuDriverGetVersion(int* version) { return *version = number_in("FAKE_DRIVER"), 0; }
int cuGetErrorName(int status, const char** name) { return *name = status == unavailable ? "unavailable" : NULL, 0; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceGet(int* device, int index) { return *device = index, 0; }
int cuDeviceGetName(char* name, int size) { return snprintf(name, size, "a fake card") < 0; }
int cuDeviceTotalMem_v2(size_t* bytes) { return *bytes = (size_t)16 << 30, 0; }

int cuDeviceGetAttribute(int* value, int name) {
  const int card = number_in("FAKE_CARD");
  *value = name == major_attribute     ? card / 10
           : name == minor_attribute   ? card % 10
           : name == threads_attribute ? 1024
           : name == units_attribute   ? 80
                                       : 48 << 10;
  return 0;
}

REFUSED(cuDevicePrimaryCtxRetain)
REFUSED(cuDevicePrimaryCtxRelease_v2)
REFUSED(cuCtxGetCurrent)
REFUSED(cuCtxGetDevice)
REFUSED(cuCtxPushCurrent_v2)
REFUSED(cuCtxPopCurrent_v2)
REFUSED(cuCtxSynchronize)
REFUSED(cuMemAlloc_v2)
REFUSED(cuMemFree_v2)
REFUSED(cuCtxGetId)
REFUSED(cuStreamGetId)
REFUSED(cuMemPoolCreate)
REFUSED(cuMemPoolDestroy)
REFUSED(cuMemPoolSetAttribute)
REFUSED(cuMemAllocFromPoolAsync)
REFUSED(cuMemFreeAsync)
REFUSED(cuMemHostAlloc)
REFUSED(cuMemFreeHost)
REFUSED(cuMemcpy2DAsync_v2)
REFUSED(cuPointerGetAttributes)
REFUSED(cuMemcpyHtoDAsync_v2)
REFUSED(cuMemcpyDtoHAsync_v2)
REFUSED(cuMemcpyDtoDAsync_v2)
REFUSED(cuMemsetD8Async)
REFUSED(cuStreamCreate)
REFUSED(cuStreamDestroy_v2)
REFUSED(cuStreamGetCtx)
REFUSED(cuStreamIsCapturing)
REFUSED(cuStreamSynchronize)
REFUSED(cuEventCreate)
REFUSED(cuEventDestroy_v2)
REFUSED(cuEventRecord)
REFUSED(cuEventElapsedTime)
REFUSED(cuModuleLoadData)
REFUSED(cuModuleUnload)
REFUSED(cuModuleGetFunction)
REFUSED(cuFuncGetAttribute)
REFUSED(cuFuncSetAttribute)
REFUSED(cuLaunchKernelEx)
REFUSED(cuTensorMapEncodeTiled)
#endif
/* NOLINTEND(readability-identifier-naming) */
