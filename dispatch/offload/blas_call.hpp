// Reads a call of the drop-in BLAS.
#pragma once

#include "dispatch/api/call.hpp"
#include "dispatch/blas/request.hpp"

namespace tilefit::blas {

// The position of the first, in the reference's order; 0 if all are legal.
int first_illegal_argument(const Request& x);

// These two are for a legal request. Only the second reads alpha and beta.
Problem problem_of(const Request& x);
Call call_of(const Request& x);

}  // namespace tilefit::blas
