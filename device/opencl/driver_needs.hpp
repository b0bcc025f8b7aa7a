// What OpenCL's drivers need of the process. Without it they abort or hang, so each of these throws Error beforehand.
#pragma once

#include "device/device.hpp"
#include "device/opencl/api.hpp"

namespace tilefit::opencl {

// The major version, on which its needs depend.
std::int64_t pocl_release(const DeviceInfo& device);

void require_room_to_start();
void require_room_to_compile(const DeviceInfo& device);
void require_room_to_load(const DeviceInfo& device, Size binary_bytes);

// For a driver that the application has started by itself: its threads may have stayed behind in a parent process, or
// have inherited floating-point traps.
void require_sound_threads(cl_context context, cl_device_id device, const DeviceInfo& info);

}  // namespace tilefit::opencl
