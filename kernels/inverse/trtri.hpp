// The inverse of a triangular matrix, in place. `info` is the number, from 1, of the first zero on its diagonal, or 0.
#pragma once

#include "kernels/core/operation.hpp"
#include "kernels/core/variant.hpp"

namespace tilefit {

namespace ops {
extern const Operation trtri;
}

const Variant& trtri_by_trsm();

}  // namespace tilefit
