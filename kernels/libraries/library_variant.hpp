// Vendors' libraries as variants without parameters, so that they are verified, timed and run as our kernels are.
#pragma once

#include "kernels/core/variant.hpp"

namespace tilefit {

// Building a plan throws Fault::unsupported where the library is not installed.
const Variant& cublas_variant();
const Variant& cusolver_variant();
const Variant& clblast_variant();

}  // namespace tilefit
