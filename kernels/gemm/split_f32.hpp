// f32 products from three products of halves, on tensor cores. split.cl has the method.
#pragma once

#include "kernels/gemm/repack.hpp"

namespace tilefit {

// With fewer terms, the rounding of the inputs would show beside that of native sums.
constexpr Size least_split_depth = 128;

// The plan from `make` gets aligned halves for A and B, with a k whose thirds are multiples of 128, and writes the
// share of the split lines. It must not cut k, or use a workspace. The other lines are computed in native arithmetic.
std::unique_ptr<Plan> with_splitting(const Problem& problem, BuildContext context, const MakePlan& make);

std::string_view split_f32_file();

}  // namespace tilefit
