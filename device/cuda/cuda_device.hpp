// Memory and streams on NVIDIA devices, through the driver API. cuBLAS and cuSOLVER run on these.
#pragma once

#include <memory>
#include <string>

#include "device/device.hpp"

namespace tilefit::cuda {

// The CUDA view of the physical device that `same` describes, with its primary context current on this thread.
// Throws Fault::no_device if there is none.
std::unique_ptr<Device> open_twin_of(const DeviceInfo& same);

}  // namespace tilefit::cuda
