#include "device/opencl/features.hpp"

#include <algorithm>

#include "device/dialect.hpp"
#include "device/opencl/discovery.hpp"

namespace tilefit::opencl {
namespace {

// What the headers of OpenCL 1.2 lack.
constexpr cl_device_info atomic_memory_capabilities = 0x1063;
constexpr cl_bitfield acquire_and_release = 1U << 1;
constexpr cl_bitfield device_scope = 1U << 5;
constexpr cl_device_info amd_wavefront_width = 0x4043;
constexpr cl_device_info intel_sub_group_sizes = 0x4108;

// A driver that does not know the property leaves zeros.
template <class Value>
Value optional_property(cl_device_id device, cl_device_info name) {
  Value value{};
  return api().clGetDeviceInfo(device, name, sizeof(value), &value, nullptr) == CL_SUCCESS ? value : Value{};
}

// A device of release 3 may name OpenCL C 1.2 as its own, as that is the last of which it has everything.
int language_release(cl_device_id device) {
  if (query<std::string>(api().clGetDeviceInfo, device, CL_DEVICE_VERSION).starts_with("OpenCL 3.")) return 3;
  return query<std::string>(api().clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_VERSION).starts_with("OpenCL C 2.") ? 2
                                                                                                                  : 1;
}

bool has_device_atomics(cl_device_id device, int release, bool has_f64) {
  constexpr cl_bitfield needed = acquire_and_release | device_scope;
  if (release == 3 && (optional_property<cl_bitfield>(device, atomic_memory_capabilities) & needed) != needed)
    return false;
  return !has_f64 ||
         (has_extension(device, "cl_khr_int64_base_atomics") && has_extension(device, "cl_khr_int64_extended_atomics"));
}

// The standard leaves the size to the compiler, kernel by kernel. AMD's has one for all. Intel's takes the one that a
// kernel asks for: the least leaves a work-item most registers, and is that of the XMX units.
int sub_group_size(cl_device_id device) {
  if (has_extension(device, "cl_khr_subgroups") && has_extension(device, "cl_amd_device_attribute_query"))
    return static_cast<int>(optional_property<cl_uint>(device, amd_wavefront_width));
  if (!has_extension(device, "cl_intel_subgroups") || !has_extension(device, "cl_intel_required_subgroup_size"))
    return 0;
  const auto sizes = optional_property<std::array<size_t, 8>>(device, intel_sub_group_sizes);
  for (const int size : {8, 16, 32}) {
    if (std::ranges::count(sizes, size) > 0) return size;
  }
  return 0;
}

}  // namespace

void add_optional_features(cl_device_id device, DeviceInfo& info) {
  const int release = language_release(device);
  // A work-item that waits for another needs a loop that goes on.
  if (release < 2 || info.kind == DeviceKind::cpu || info.cuts_loops_short) return;
  info.language_option = fmt::format("-cl-std=CL{}.0", release);
  info.has_device_atomics = info.ptx_level == 0 && has_device_atomics(device, release, info.has_f64);
  info.sub_group_size = sub_group_size(device);
  // Mesa names the same chips as ROCm, and has another compiler.
  info.has_matrix_functions = info.platform == "AMD Accelerated Parallel Processing" ||
                              has_extension(device, "cl_intel_subgroup_matrix_multiply_accumulate");
}

std::string prelude_for(const DeviceInfo& info) {
  std::string prelude(opencl_dialect.prelude);
  // By that macro, kernels know that they may convert halves with PTX.
  if (info.is_portable) prelude += "#undef __NV_CL_C_VERSION\n";
  if (info.more_registers_option.empty()) return prelude;
  // Intel's compiler unrolls the loops of a static function too late to take its arrays out of memory.
  prelude += "#undef FUNCTION\n#define FUNCTION inline __attribute__((always_inline))\n";
  // Left alone, it takes 32 lanes where 16 are the least, and spills.
  if (info.sub_group_size == 16) {
    prelude +=
        "#undef KERNEL\n#define KERNEL(threads) "
        "__kernel __attribute__((reqd_work_group_size(threads, 1, 1), intel_reqd_sub_group_size(16))) void\n";
  }
  return prelude;
}

}  // namespace tilefit::opencl
