// What is known of an architecture, and no driver says.
#pragma once

#include "device/device.hpp"

namespace tilefit {

// Completes what discovery has found.
DeviceInfo with_capabilities(DeviceInfo device);

// "mma f16 16x8x16".
std::string describe(const MatrixInstruction& instruction);

}  // namespace tilefit
