// The cost terms of the GEMMs that run on a grid of tiles and slices.
#pragma once

#include "kernels/gemm/grid.hpp"
#include "kernels/gemm/repack.hpp"

namespace tilefit {

CostTerms grid_cost_terms();

// `groups` work-groups do the grid's items. Inputs are first copied to lie as `repacked`, if that is given.
Costs grid_costs(const Grid& grid, Size groups, const DeviceInfo& device,
                 std::optional<Orientation> repacked = std::nullopt);

}  // namespace tilefit
