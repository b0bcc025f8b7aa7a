// Lists OpenCL devices and reads their properties.
#pragma once

#include "device/backends.hpp"
#include "device/opencl/api.hpp"

namespace tilefit::opencl {

// A broken or empty platform is listed as unusable, and hides no other.
void list_devices(Inventory& inventory);

std::unique_ptr<ProgrammableDevice> open_device(const DeviceInfo& info);

// All but the id, which belongs to a listing.
DeviceInfo describe(cl_device_id device);

bool has_extension(cl_device_id device, std::string_view name);

}  // namespace tilefit::opencl
