// The host's memory as a device, for libraries that run on the CPU. Its queue does each thing at once.
#pragma once

#include <memory>

#include "device/device.hpp"

namespace tilefit::host {

// Operands in ordinary memory, beside any device.
std::unique_ptr<Queue> make_queue();

// Throws Fault::no_device unless `same` describes a CPU.
std::unique_ptr<Device> open_twin_of(const DeviceInfo& same);

}  // namespace tilefit::host
