// What a plan does around its kernels: gathering a batch that is given by pointers, and filling the other triangle.
#pragma once

#include "dispatch/api/call.hpp"

namespace tilefit {

// The call that the kernels see for `batch` matrices of one with pointer arrays. Its copies have no memory yet.
Call gathered(const Call& call, Size batch);
// What those copies take.
Size gathered_bytes(const Call& call, Size batch);

// For device memory. `whole` runs `chunk` matrices, and `rest` those that are left over, if any are. The call must have
// factors that leave it the operands that the plans use.
std::shared_ptr<const Plan> with_gathering(const Call& call, Size chunk, std::shared_ptr<const Plan> whole,
                                           std::shared_ptr<const Plan> rest, const BatchCopier& of_inputs,
                                           const BatchCopier& of_result);
std::shared_ptr<const Plan> with_other_triangle(const Call& call, std::shared_ptr<const Plan> plan,
                                                const TriangleFiller& filler);

// Both for host memory: hands `run` a strided call, which it may use up.
void run_with_copies(Call& call, const std::function<void(Call&)>& run);

}  // namespace tilefit
