// From the factor of A to that of A + op(V) op(V)^H, or of A less that, in place. `info` is as Cholesky's for a
// downdate. An update may start from a singular factor and give one; its `info` only tells of a NaN.
#pragma once

#include "kernels/core/scope.hpp"

namespace tilefit {

namespace ops {
extern const Operation potrf_update;  // V is in A's slot.
}

inline Scope update_scope() { return {ops::potrf_update, blas_types, {"transa", "uplo", "sign"}}; }

const Variant& update_pipeline();
const Variant& update_rotations();

inline bool is_downdate(const Problem& problem) { return get_own<0>(problem) != 0; }

}  // namespace tilefit
