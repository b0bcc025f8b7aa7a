#include "device/cuda/discovery.hpp"

#include "device/architecture.hpp"
#include "device/cuda/cuda_device.hpp"
#include "device/cuda/nvrtc.hpp"

namespace tilefit::cuda {
namespace {

int driver_version() {
  int version = 0;
  check(api().cuDriverGetVersion(&version), "cuDriverGetVersion");
  return version;
}

std::vector<CUdevice> all_devices() {
  start_driver();
  int count = 0;
  check(api().cuDeviceGetCount(&count), "cuDeviceGetCount");
  std::vector<CUdevice> devices(count);
  for (int index = 0; index < count; ++index) check(api().cuDeviceGet(&devices[index], index), "cuDeviceGet");
  return devices;
}

DeviceInfo describe(CUdevice device) {
  const auto attribute = [device](CUdevice_attribute name) { return attribute_of(device, name); };
  std::array<char, 256> name{};
  check(api().cuDeviceGetName(name.data(), static_cast<int>(name.size()) - 1, device), "cuDeviceGetName");
  size_t memory = 0;
  check(api().cuDeviceTotalMem(&memory, device), "cuDeviceTotalMem");
  const int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return with_capabilities(
      {.id = fmt::format("cuda:{}", device),
       .name = name.data(),
       .platform = "CUDA",
       .hardware = normalise_hardware("NVIDIA Corporation", name.data(), fmt::format("sm_{}", capability),
                                      attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
       .software = {"cuda", fmt::format("{}.{}", driver_version() / 1000, driver_version() / 10 % 100), ""},
       .unit = pci_unit(attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID), attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                        attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)),
       .max_group_size = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
       .local_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
       .pool_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
       .memory_bytes = static_cast<Size>(memory),
       .max_allocation = static_cast<Size>(memory),
       .has_f64 = true,
       .caps_registers = true,
       .cuda_capability = capability,
       .ptx_level = capability,
       .overlaps_launches = capability >= 90,
       .has_warp_groups = capability == warp_group_capability});
}

}  // namespace

void start_driver() {
  try {
    check(api().cuInit(0), "cuInit");
  } catch (const Error& error) {
    fail(Fault::no_device, "no NVIDIA driver for CUDA 12 or later is at work ({})", error.what());
  }
}

int attribute_of(int device, int name) {
  int value = 0;
  check(api().cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(name), device), "cuDeviceGetAttribute");
  return value;
}

const Nvrtc& compiler_for(const DeviceInfo& info) {
  return Nvrtc::for_device(info.cuda_capability, driver_version() / 1000);
}

DeviceInfo describe_usable(int device) {
  DeviceInfo info = describe(device);
  info.software.compiler = compiler_for(info).name();
  return info;
}

void list_devices(Inventory& inventory) {
  for (const CUdevice device : all_devices()) {
    try {
      inventory.devices.push_back(describe_usable(device));
    } catch (const Error& error) {
      inventory.unusable.push_back({fmt::format("cuda:{}", device), error.what()});
    }
  }
}

std::unique_ptr<ProgrammableDevice> open_device(const DeviceInfo& info) {
  for (const CUdevice device : all_devices()) {
    if (describe(device).id == info.id)
      return std::make_unique<CudaDevice>(primary_context(device), info, &compiler_for(info));
  }
  fail(Fault::no_device, "{} is gone", info.id);
}

std::unique_ptr<ProgrammableDevice> open_compiler(const DeviceInfo& info) {
  return std::make_unique<CudaCompiler>(info, &compiler_for(info));
}

std::unique_ptr<Device> open_twin_of(const DeviceInfo& same) {
  for (const CUdevice device : all_devices()) {
    DeviceInfo info = describe(device);
    if (info.unit == same.unit) return std::make_unique<CudaDevice>(primary_context(device), std::move(info), nullptr);
  }
  fail(Fault::no_device, "CUDA does not reach {}", same.name);
}

}  // namespace tilefit::cuda
