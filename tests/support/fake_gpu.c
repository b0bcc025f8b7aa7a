/* An OpenCL layer that has a CPU's devices describe themselves as AMD's or Intel's drivers describe a GPU.
 *
 * FAKE_GPU is "gfx942", "dg2" and so on; with "mesa-" before it, the platform is Mesa's. FAKE_GPU_SOURCE is text that
 * goes after the prelude of each program that calls a matrix instruction. Without it the compiler lacks them. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch inner;
static cl_icd_dispatch outer;

static const char* variable(const char* name) { return getenv(name) != NULL ? getenv(name) : ""; }
static const char* amd_target(void) { return strstr(variable("FAKE_GPU"), "gfx"); }
static int is_gpu(const char* part) { return strstr(variable("FAKE_GPU"), part) != NULL; }

typedef struct {
  size_t room;
  void* value;
  size_t* needed;
} Reply;

static cl_int give(Reply reply, const void* value, size_t bytes) {
  if (reply.needed != NULL) *reply.needed = bytes;
  if (reply.value == NULL) return CL_SUCCESS;
  if (reply.room < bytes) return CL_INVALID_VALUE;
  for (size_t i = 0; i < bytes; ++i) ((char*)reply.value)[i] = ((const char*)value)[i];
  return CL_SUCCESS;
}

static cl_int give_text(Reply reply, const char* text) { return give(reply, text, strlen(text) + 1); }

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void* value, size_t* needed) {
  if (name != CL_PLATFORM_NAME) return inner.clGetPlatformInfo(platform, name, room, value, needed);
  return give_text((Reply){room, value, needed}, is_gpu("mesa-")        ? "rusticl"
                                                 : amd_target() != NULL ? "AMD Accelerated Parallel Processing"
                                                                        : "Intel(R) OpenCL Graphics");
}

/* The first device is on bus 0x83, and all others on 0xc3. */
static cl_int give_topology(Reply reply, cl_device_id device) {
  cl_platform_id platform = NULL;
  cl_device_id first = NULL;
  inner.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), (void*)&platform, NULL);
  inner.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, NULL);
  const unsigned char topology[24] = {[0] = 1, [21] = device == first ? 0x83 : 0xc3};
  return give(reply, topology, sizeof(topology));
}

#define ATOMICS "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics "
#define XMX "cl_intel_subgroups cl_intel_required_subgroup_size cl_intel_subgroup_matrix_multiply_accumulate"

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* needed) {
  const Reply reply = {room, value, needed};
  const int is_amd = amd_target() != NULL;
  const size_t sizes[] = {8, 16, 32};
  switch (name) {
    case CL_DEVICE_TYPE: return give(reply, &(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type));
    case CL_DEVICE_VENDOR: return give_text(reply, is_amd ? "Advanced Micro Devices, Inc." : "Intel(R) Corporation");
    case CL_DEVICE_NAME:
      return give_text(reply, is_amd          ? amd_target()
                              : is_gpu("dg2") ? "Intel(R) Arc(TM) A770 Graphics"
                                              : "Intel(R) Data Center GPU Max 1100");
    case CL_DEVICE_EXTENSIONS:
      return give_text(reply, is_gpu("mesa-") ? "cl_khr_fp64"
                              : is_amd        ? ATOMICS "cl_khr_fp64 cl_khr_subgroups cl_amd_device_attribute_query"
                              : is_gpu("dg2") ? ATOMICS XMX
                                              : ATOMICS "cl_khr_fp64 " XMX);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return give(reply, &(size_t){is_amd ? 256 : 1024}, sizeof(size_t));
    case CL_DEVICE_LOCAL_MEM_SIZE: return give(reply, &(cl_ulong){64 << 10}, sizeof(cl_ulong));
    case CL_DEVICE_TOPOLOGY_AMD: return give_topology(reply, device);
    case CL_DEVICE_WAVEFRONT_WIDTH_AMD:
      return give(reply, &(cl_uint){is_gpu("gfx9") || is_gpu("wave64-") ? 64 : 32}, sizeof(cl_uint));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
      return is_gpu("dg2") ? give(reply, sizes, sizeof(sizes)) : give(reply, sizes + 1, 2 * sizeof(size_t));
    default: return inner.clGetDeviceInfo(device, name, room, value, needed);
  }
}

static cl_program create_program(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                                 cl_int* status) {
  const char* after_prelude = count == 1 && lengths == NULL ? strstr(texts[0], "#define TYPE_") : NULL;
  if (after_prelude == NULL || strstr(after_prelude, "#define INSTRUCTION_NAME") == NULL)
    return inner.clCreateProgramWithSource(context, count, texts, lengths, status);
  const char* parts[] = {texts[0], "\n", variable("FAKE_GPU_SOURCE"), "\n", after_prelude};
  const size_t part_lengths[] = {(size_t)(after_prelude - texts[0]), 0, 0, 0, 0};
  return inner.clCreateProgramWithSource(context, 5, parts, part_lengths, status);
}

/* A CPU's compiler refuses the option of Intel's GPUs, which comes last. */
static cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                            void (*notify)(cl_program, void*), void* data) {
  char* kept = strdup(options != NULL ? options : "");
  char* own = strstr(kept, "-cl-intel-256-GRF-per-thread");
  if (own != NULL) *own = '\0';
  const cl_int status = inner.clBuildProgram(program, count, devices, kept, notify, data);
  free(kept);
  return status;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return give((Reply){param_value_size, param_value, param_value_size_ret},
              &(cl_layer_api_version){CL_LAYER_API_VERSION_100}, sizeof(cl_layer_api_version));
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  const cl_uint entries = sizeof(outer) / sizeof(void*);
  if (num_entries < entries) return CL_INVALID_VALUE;
  outer = inner = *target_dispatch;
  outer.clGetPlatformInfo = platform_info;
  outer.clGetDeviceInfo = device_info;
  outer.clCreateProgramWithSource = create_program;
  outer.clBuildProgram = build_program;
  *num_entries_ret = entries;
  *layer_dispatch_ret = &outer;
  return CL_SUCCESS;
}
