// The host's side of sub_group.cl, and of the atomics by which work-groups wait for each other.
#pragma once

#include "device/compiler.hpp"

namespace tilefit {

// The device's sub-group size; or 0 if that is less than the kernel needs.
inline int sub_group_of(const DeviceInfo& device, int least) {
  return device.sub_group_size >= least ? device.sub_group_size : 0;
}

// WARP.
inline int warp_of(const DeviceInfo& device) { return device.sub_group_size > 0 ? device.sub_group_size : 32; }

// Whether work-groups wait for each other by PTX, with which the kernels that do so have been timed.
inline bool has_ptx_ordering(const DeviceInfo& device) { return device.has_device_ordering && device.ptx_level > 0; }

// PTX_LEVEL, SUB_GROUP and DEVICE_ATOMICS, and the language that the last two need.
inline void define_cooperation(Source& source, const DeviceInfo& device, int least_sub_group = 1) {
  const int sub_group = sub_group_of(device, least_sub_group);
  source.define("ptx_level", device.ptx_level);
  source.define("sub_group", sub_group);
  if (device.has_device_atomics) source.define("device_atomics", 1);
  if (sub_group > 0 || device.has_device_atomics) source.options = device.language_option;
}

}  // namespace tilefit
