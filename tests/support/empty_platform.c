/* An OpenCL driver with one platform, which fails when it is asked for its devices. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <string.h>

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t size, void* value, size_t* needed) {
  (void)platform;
  const char* text = name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                     : name == CL_PLATFORM_VERSION  ? "OpenCL 1.2 "
                                                    : "Broken";
  const size_t length = strlen(text) + 1;
  if (needed != NULL) *needed = length;
  for (size_t i = 0; value != NULL && i < length && i < size; ++i) ((char*)value)[i] = text[i];
  return CL_SUCCESS;
}

static cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint size, cl_device_id* devices,
                         cl_uint* count) {
  (void)platform, (void)type, (void)size, (void)devices;
  if (count != NULL) *count = 0;
  return CL_OUT_OF_RESOURCES;
}

static cl_int platform_ids(cl_uint size, cl_platform_id* platforms, cl_uint* count) {
  static const cl_icd_dispatch table = {.clGetPlatformInfo = platform_info, .clGetDeviceIDs = device_ids};
  static const cl_icd_dispatch* platform = &table;
  if (count != NULL) *count = 1;
  if (platforms != NULL && size > 0) platforms[0] = (cl_platform_id)&platform;
  return CL_SUCCESS;
}

void* clGetExtensionFunctionAddress(const char* func_name) {
  if (strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0) return (void*)platform_ids;
  return strcmp(func_name, "clGetPlatformInfo") == 0 ? (void*)platform_info : NULL;
}
