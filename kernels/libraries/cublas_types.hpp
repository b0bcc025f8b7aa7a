// A problem in the terms that NVIDIA's libraries share.
#pragma once

#include <cublas_v2.h>

#include "kernels/core/plan.hpp"

namespace tilefit {

inline cublasOperation_t cublas_operation(Trans trans) {
  return trans == Trans::none ? CUBLAS_OP_N : trans == Trans::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

inline cublasFillMode_t cublas_triangle(Uplo uplo) {
  return uplo == Uplo::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

inline cublasDiagType_t cublas_diagonal(Diagonal diagonal) {
  return diagonal == Diagonal::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
}

inline cudaDataType cublas_type(Type type) {
  return std::array{CUDA_R_32F,  CUDA_R_64F,     CUDA_C_32F, CUDA_C_64F, CUDA_R_16F,
                    CUDA_R_16BF, CUDA_R_8F_E4M3, CUDA_R_8I,  CUDA_R_32I}
      .at(static_cast<size_t>(type));
}

inline cublasComputeType_t cublas_arithmetic(const Problem& p) {
  if (needs_f64(p.type)) return CUBLAS_COMPUTE_64F;
  if (is_integer(p.type)) return CUBLAS_COMPUTE_32I;
  return p.math == Math::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

inline void* first_element(const Matrix& matrix, Type type) {
  return static_cast<std::byte*>(matrix.memory) + matrix.offset * bytes_of(type);
}

}  // namespace tilefit
