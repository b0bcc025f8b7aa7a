// Treats a device as one of an unknown vendor, so that the portable kernels can be timed and tested on any card.
#pragma once

#include "device/device.hpp"

namespace tilefit {

enum class Treatment { native, portable };

// What the value of TILEFIT_PORTABLE asks for; by default, the process's own.
Treatment treatment_named(const std::string& value);
Treatment usual_treatment();

// A portable device keeps its limits and what the standards promise. It gets an identity of its own, under which
// nothing is built in.
DeviceInfo treated(DeviceInfo device, Treatment treatment);

}  // namespace tilefit
