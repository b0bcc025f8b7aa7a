// The host's side of hand_over.cl.
#pragma once

#include "kernels/core/variant.hpp"

namespace tilefit {

inline Verdict check_hand_over(Setting setting) {
  if (setting.device.has_device_ordering || setting.on_cpu()) return accept();
  return reject("the device does not promise that work-groups see each other's progress");
}

// The workspace for so many Numbers, and the tickets.
inline Size hand_over_bytes(Size numbers, Type type) { return max_align + numbers * bytes_of(type); }

// Before each launch.
inline void clear_hand_over(Queue& queue, Memory workspace, Size bytes) { queue.fill(workspace, 0xff, bytes); }

}  // namespace tilefit
