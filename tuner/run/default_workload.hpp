// What is tuned when the user names no problems.
#pragma once

#include <vector>

#include "kernels/core/problem.hpp"
#include "tuner/measure/ceilings.hpp"

namespace tilefit {

// The operations' own lists, sized to the device's memory and to its speed in this type. Empty for a type that the
// device lacks.
std::vector<Problem> default_workload(const DeviceInfo& device, const Ceilings& ceilings, Type type);

// For an operation that the list above leaves out, as its speed follows from those.
std::vector<Problem> workload_on_request(const DeviceInfo& device, const Ceilings& ceilings, Type type, Op op);

// The types to tune where none is asked for. f16's winners serve bf16 too.
std::vector<Type> default_types(const DeviceInfo& device);

}  // namespace tilefit
