// Finds the size of the blocks in which a GEMM on host memory best overlaps its transfers with its work.
#pragma once

#include "dispatch/host/host_handle.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit {

// Leaves the handle with the best edge. Nothing if it copies nothing, or if the budget ends first.
std::optional<Size> tune_block_edge(HostHandle& handle, Type type, const Budget& budget);

}  // namespace tilefit
