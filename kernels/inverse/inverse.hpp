// Inverses in place. `info` is the number, from 1, of the first zero on the triangle's diagonal, or 0.
#pragma once

#include "kernels/core/operation.hpp"
#include "kernels/core/variant.hpp"

namespace tilefit {

namespace ops {
extern const Operation trtri;  // Of a triangular matrix.
extern const Operation potri;  // Of a positive definite one, from its factor, on the same triangle.
}  // namespace ops

const Variant& trtri_by_trsm();
const Variant& potri_by_trsm();

}  // namespace tilefit
