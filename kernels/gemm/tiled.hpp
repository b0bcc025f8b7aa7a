// The tiled GEMM, as a part of other variants' plans.
#pragma once

#include "kernels/gemm/gemm.hpp"

namespace tilefit {

// Computes, in native arithmetic, the elements of C whose row or column the workspace marks as not split.
std::unique_ptr<Plan> plan_for_unsplit_lines(const Problem& problem, Compiler& compiler);

std::vector<std::string_view> tiled_files();

}  // namespace tilefit
