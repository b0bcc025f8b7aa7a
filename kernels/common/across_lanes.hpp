// The host's side of across_lanes.cl.
#pragma once

#include "kernels/core/variant.hpp"

namespace tilefit {

// How a batch is dealt out to work-groups, each of which needs so many vectors of the workspace.
struct BatchShares {
  BatchShares(Setting setting, int lanes, int for_each_unit, Size vectors, Size workspace_limit)
      : room(round_up(vectors + 1, 16)) {
    const Size group_bytes = room * lanes * bytes_of(setting.problem.type);
    const Size wanted = Size{for_each_unit} * setting.device.hardware.compute_units;
    matrices =
        round_up(ceil_div(setting.problem.batch, std::clamp<Size>(workspace_limit / group_bytes, 1, wanted)), lanes);
    groups = ceil_div(setting.problem.batch, matrices);
    workspace_bytes = groups * group_bytes;
  }

  Size room;      // No two work-groups share a line of the cache.
  Size matrices;  // Of one work-group.
  Size groups;
  Size workspace_bytes;
};

}  // namespace tilefit
