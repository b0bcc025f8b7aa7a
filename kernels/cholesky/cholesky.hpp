// A = L L^T or U^T U in place, with LAPACK's info for each matrix.
#pragma once

#include "kernels/operation.hpp"
#include "kernels/variant.hpp"

namespace tilefit {

const Operation& cholesky_operation();

const Variant& cholesky_blocked();
const Variant& cholesky_team();

}  // namespace tilefit
