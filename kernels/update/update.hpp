// From the factor of A to that of A + op(V) op(V)^H, or of A less that, in place. `info` is as Cholesky's for a
// downdate. An update may start from a singular factor and give one; its `info` only tells of a NaN.
#pragma once

#include "kernels/core/operation.hpp"
#include "kernels/core/variant.hpp"

namespace tilefit {

namespace ops {
extern const Operation potrf_update;  // V is in A's slot.
}

const Variant& update_rotations();

inline bool is_downdate(const Problem& problem) { return get_own<0>(problem) != 0; }

}  // namespace tilefit
