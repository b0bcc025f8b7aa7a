// The host's side of epilogue.cl. Its macros and parameters follow from GEMM's descriptor.
#pragma once

#include "kernels/core/operation.hpp"

namespace tilefit {

// epilogue.cl and what it needs, and then a kernel's own files.
std::vector<std::string_view> with_epilogue_files(std::vector<std::string_view> own);

// Whether more than alpha and beta is applied to the sums.
bool has_epilogue(const Problem& problem);

// HAS_EPILOGUE, each of its attributes that the problem has by its name, and the type of C.
void define_epilogue(Source& source, const Problem& problem);

// For EPILOGUE_PARAMETERS: the operands beyond A, B and C that the problem has.
OptionalMatrices epilogue_arguments(const Problem& problem, const Operands& x);

}  // namespace tilefit
