// Finds CUDA devices and describes them. It needs none of the toolkit's headers.
#pragma once

#include "device/backends.hpp"
#include "device/cuda/nvrtc.hpp"

namespace tilefit::cuda {

// All throw Fault::no_device, with the reason, where the driver, a device or the compiler is missing.
void start_driver();
void list_devices(Inventory& inventory);
// `device` is a CUdevice.
DeviceInfo describe_usable(int device);
const Nvrtc& compiler_for(const DeviceInfo& info);
int attribute_of(int device, int name);
std::unique_ptr<ProgrammableDevice> open_device(const DeviceInfo& info);
std::unique_ptr<ProgrammableDevice> open_compiler(const DeviceInfo& info);
// The CUDA view of the physical device that `same` describes, for a vendor's library. It needs no compiler.
std::unique_ptr<Device> open_twin_of(const DeviceInfo& same);

}  // namespace tilefit::cuda
