// The tiled GEMM, as a part of other variants' plans.
#pragma once

#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/repack.hpp"

namespace tilefit {

// Its plans compute, in native arithmetic, the elements of C whose row or column the workspace marks as not split. All
// blocks of the problem share the kernel of the whole, as that is the one that the probes check.
MakePlan plans_for_unsplit_lines(const Problem& problem, Compiler& compiler);

std::vector<std::string_view> tiled_files();

}  // namespace tilefit
