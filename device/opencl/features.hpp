// What a device's compiler offers beyond OpenCL 1.2.
#pragma once

#include "device/device.hpp"
#include "device/opencl/api.hpp"

namespace tilefit::opencl {

// Fills in the language option, the atomics, the sub-groups and the matrix functions. A CPU's kernels need none.
void add_optional_features(cl_device_id device, DeviceInfo& info);

// The dialect's prelude, with what this device changes in it.
std::string prelude_for(const DeviceInfo& info);

}  // namespace tilefit::opencl
