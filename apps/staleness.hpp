// Whether a stored kernel is worth tuning again.
#pragma once

#include "device/device.hpp"
#include "dispatch/select/catalog.hpp"

namespace tilefit {

// The device here that has the stored hardware, with its software too if there is one; else null.
const DeviceInfo* device_of(const db::DeviceRow& stored, const std::vector<DeviceInfo>& devices);

// Why it is; empty if it is not. `device` is what `device_of` gives.
std::string staleness_of(const Catalog& catalog, const db::DeviceRow& stored, const db::ProblemRow& problem,
                         const db::ChoiceRow& choice, const DeviceInfo* device);

}  // namespace tilefit
