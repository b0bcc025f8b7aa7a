// The host's side of epilogue.cl. Its macros and parameters follow from GEMM's descriptor.
#pragma once

#include "kernels/core/operation.hpp"

namespace tilefit {

// epilogue.cl and what it needs, and then a kernel's own files.
std::vector<std::string_view> with_epilogue_files(std::vector<std::string_view> own);

// Each attribute of the epilogue that the problem has, by its name; and HAS_EPILOGUE if there is any.
void define_epilogue(Source& source, const Problem& problem);

// For EPILOGUE_PARAMETERS: the operands beyond A, B and C that the problem has.
OptionalMatrices epilogue_arguments(const Problem& problem, const Operands& x);

}  // namespace tilefit
