#include "device/opencl/discovery.hpp"

#include <CL/cl_ext.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "device/architecture.hpp"
#include "device/opencl/driver_needs.hpp"
#include "device/opencl/features.hpp"
#include "device/opencl/opencl_device.hpp"

namespace tilefit::opencl {
namespace {

// Extension properties that older headers lack.
constexpr cl_device_info nv_pci_bus = 0x4008;
constexpr cl_device_info nv_pci_slot = 0x4009;
constexpr cl_device_info nv_pci_domain = 0x400A;
constexpr cl_device_info amd_topology = 0x4037;
constexpr cl_device_info khr_pci_bus_info = 0x410F;

template <class Value>
Value property(cl_device_id device, cl_device_info name) {
  return query<Value>(api().clGetDeviceInfo, device, name);
}

// 0 for a device that has none.
int compute_capability(cl_device_id device) {
  if (!has_extension(device, "cl_nv_device_attribute_query")) return 0;
  return static_cast<int>(10 * property<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                          property<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
}

std::string unit_of(cl_device_id device, const DeviceInfo& info) {
  if (info.kind == DeviceKind::cpu) return "cpu";
  try {
    if (has_extension(device, "cl_khr_pci_bus_info")) {
      const auto pci = property<std::array<cl_uint, 4>>(device, khr_pci_bus_info);
      return pci_unit(pci[0], pci[1], pci[2]);
    }
    if (has_extension(device, "cl_nv_device_attribute_query")) {
      return pci_unit(property<cl_uint>(device, nv_pci_domain), property<cl_uint>(device, nv_pci_bus),
                      property<cl_uint>(device, nv_pci_slot) >> 3);
    }
    if (has_extension(device, "cl_amd_device_attribute_query")) {
      // It begins with the kind of bus, and ends with the bus, the device and the function. It has no domain.
      constexpr unsigned char pci_express = 1;
      const auto topology = property<std::array<unsigned char, 24>>(device, amd_topology);
      if (topology[0] == pci_express) return pci_unit(0, topology[21], topology[22]);
    }
  } catch (const Error&) {
    // Older drivers have the extension without these properties.
  }
  // Twins then share a lock, which costs time and no accuracy.
  return hash_of(info.hardware.vendor + info.hardware.model);
}

int group_limit(cl_device_id device) {
  std::vector<size_t> items(std::max(1U, property<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)));
  check(api().clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, items.size() * sizeof(size_t), items.data(),
                              nullptr),
        "clGetDeviceInfo");
  return static_cast<int>(std::min({items[0], property<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), size_t{65536}}));
}

void require_usable(cl_device_id device) {
  if (property<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE) fail(Fault::no_device, "it is not available");
  if (property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) fail(Fault::no_device, "it has no compiler");
  const auto version = property<std::string>(device, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    fail(Fault::no_device, "it has {}, and tilefit needs OpenCL 1.2", version);
  }
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  const cl_int status = api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (status != CL_DEVICE_NOT_FOUND) check(status, "clGetDeviceIDs");
  if (count == 0) fail(Fault::no_device, "it has no devices");
  std::vector<cl_device_id> devices(count);
  check(api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr), "clGetDeviceIDs");
  return devices;
}

// Adds to the inventory, and gives the handles of the usable devices in the same order.
std::vector<cl_device_id> survey(Inventory& inventory) {
  require_room_to_start();
  cl_uint count = 0;
  if (api().clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) {
    fail(Fault::no_device, "no platform is installed; install your GPU's OpenCL driver, or PoCL for the CPU");
  }
  std::vector<cl_platform_id> platforms(count);
  check(api().clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");

  std::vector<cl_device_id> usable;
  for (cl_platform_id platform : platforms) {
    std::string name = "an OpenCL platform";
    try {
      name = query<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
      for (cl_device_id device : devices_of(platform)) {
        try {
          require_usable(device);
          inventory.devices.push_back(describe(device));
          inventory.devices.back().id = fmt::format("opencl:{}", usable.size());
          usable.push_back(device);
        } catch (const Error& error) {
          inventory.unusable.push_back({"a device of " + name, error.what()});
        }
      }
    } catch (const Error& error) {
      inventory.unusable.push_back({name, error.what()});
    }
  }
  return usable;
}

}  // namespace

bool has_extension(cl_device_id device, std::string_view name) {
  return contains(' ' + property<std::string>(device, CL_DEVICE_EXTENSIONS) + ' ', fmt::format(" {} ", name));
}

DeviceInfo describe(cl_device_id device) {
  DeviceInfo info;
  info.name = trim(property<std::string>(device, CL_DEVICE_NAME));
  auto* platform = property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  info.platform = query<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  const auto type = property<cl_device_type>(device, CL_DEVICE_TYPE);
  info.kind = DeviceKind::accelerator;
  if ((type & CL_DEVICE_TYPE_CPU) != 0) info.kind = DeviceKind::cpu;
  if ((type & CL_DEVICE_TYPE_GPU) != 0) info.kind = DeviceKind::gpu;

  const int capability = compute_capability(device);
  info.hardware = normalise_hardware(property<std::string>(device, CL_DEVICE_VENDOR), info.name,
                                     capability > 0 ? fmt::format("sm_{}", capability) : "",
                                     static_cast<int>(property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)));
  info.software = {"opencl", property<std::string>(device, CL_DRIVER_VERSION),
                   query<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_VERSION)};
  info.unit = unit_of(device, info);

  info.max_group_size = group_limit(device);
  info.vector_bytes =
      4 * static_cast<int>(std::max(1U, property<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)));
  info.local_bytes = static_cast<Size>(property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE));
  info.pool_bytes = info.local_bytes;
  info.memory_bytes = static_cast<Size>(property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE));
  info.max_allocation = static_cast<Size>(property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  info.has_f64 = has_extension(device, "cl_khr_fp64");
  info.caps_registers = has_extension(device, "cl_nv_compiler_options");
  info.ptx_level = info.caps_registers ? capability : 0;  // Other compilers for these devices take no PTX.
  info.links_at_launch = info.kind == DeviceKind::cpu && info.platform == "Portable Computing Language";
  // For a wider grid, PoCL would compile each kernel again: in the midst of a call, and to code that no check has run.
  if (info.links_at_launch) info.max_launch_items = 65534;
  // It loads a kernel again for its binary and for a wider grid, and a running launch then releases the wrong copy.
  info.needs_turns = info.links_at_launch && pocl_release(info) < 6;
  info.cuts_loops_short = info.name.starts_with("llvmpipe");  // After 65,535 in all.
  add_optional_features(device, info);
  return with_capabilities(std::move(info));
}

void list_devices(Inventory& inventory) { survey(inventory); }

std::unique_ptr<ProgrammableDevice> open_device(const DeviceInfo& info) {
  Inventory inventory;
  const std::vector<cl_device_id> handles = survey(inventory);
  const auto found = std::ranges::find(inventory.devices, info.id, &DeviceInfo::id);
  if (found == inventory.devices.end()) fail(Fault::no_device, "{} is gone", info.id);
  cl_device_id device = handles[found - inventory.devices.begin()];

  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM,
      reinterpret_cast<cl_context_properties>(property<cl_platform_id>(device, CL_DEVICE_PLATFORM)), 0};
  cl_int status = CL_SUCCESS;
  Owned<cl_context> context(api().clCreateContext(properties.data(), 1, &device, nullptr, nullptr, &status));
  check(status, "clCreateContext");
  return std::make_unique<OpenclDevice>(std::move(context), device, info);
}

}  // namespace tilefit::opencl
