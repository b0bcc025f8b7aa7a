// cuBLAS's symbols. NVIDIA's header declares each, so the compiler holds these signatures against it.
#include <tilefit/tilefit.h>

#include "dispatch/cublas/route.hpp"

namespace {

using namespace tilefit::cublas;

using Count = std::int64_t;
using Data = const void*;

Described gemm(Precision precision, cublasOperation_t transa, cublasOperation_t transb, Count m, Count n, Count k,
               Data alpha, Data a, Count lda, Data b, Count ldb, Data beta, Data c, Count ldc) {
  return {{.routine = Routine::gemm,
           .precision = precision,
           .transa = letter_of(transa),
           .transb = letter_of(transb),
           .m = m,
           .n = n,
           .k = k,
           .alpha = alpha,
           .a = a,
           .lda = lda,
           .b = b,
           .ldb = ldb,
           .beta = beta,
           .c = const_cast<void*>(c),
           .ldc = ldc}};
}

Described trsm(Precision precision, cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t trans,
               cublasDiagType_t diag, Count m, Count n, Data alpha, Data a, Count lda, Data b, Count ldb) {
  return {{.routine = Routine::trsm,
           .precision = precision,
           .transa = letter_of(trans),
           .uplo = letter_of(uplo),
           .side = letter_of(side),
           .diag = letter_of(diag),
           .m = m,
           .n = n,
           .alpha = alpha,
           .a = a,
           .lda = lda,
           .c = const_cast<void*>(b),
           .ldc = ldb}};
}

Described with_strides(Described call, Count stride_a, Count stride_b, Count stride_c, Count batch) {
  call.device.batch = batch;
  call.device.stride_a = stride_a;
  call.device.stride_b = stride_b;
  call.device.stride_c = stride_c;
  return call;
}

Described with_types(Described call, cudaDataType a, cudaDataType b, cudaDataType c, cublasComputeType_t compute,
                     cublasGemmAlgo_t algorithm) {
  auto& [request, device] = call;
  const std::optional<Precision> precision = precision_of(a, b, c);
  device.has_known_types = precision.has_value();
  request.precision = precision.value_or(Precision::s);
  device.names_compute_type = true;
  device.allows_tf32 = precision == Precision::s && compute == CUBLAS_COMPUTE_32F_FAST_TF32;
  const bool is_double = precision == Precision::d || precision == Precision::z;
  if (!device.allows_tf32 && compute != (is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F))
    device.obstacle = "its compute type is cuBLAS's own";
  if (algorithm != CUBLAS_GEMM_DEFAULT && algorithm != CUBLAS_GEMM_DEFAULT_TENSOR_OP)
    device.obstacle = "it names an algorithm";
  return call;
}

// cublasSgemmEx has no complex types, though its compute type would serve them.
Described as_sgemm(Described call) {
  if (call.request.precision == Precision::c) call.device.has_known_types = false;
  return call;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define GEMM_START(Int) cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Int m, Int n, Int k
#define GEMM(precision) gemm(precision, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
#define GEMM_EX(compute, algorithm) with_types(GEMM(Precision::s), a_type, b_type, c_type, compute, algorithm)
#define TRSM_START(Int)                                                                                                \
  cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag, \
      Int m, Int n
#define TRSM(precision) trsm(precision, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb)

#define DEFINE_TYPED(letter, T, precision, Int, suffix)                                                               \
  TILEFIT_API cublasStatus_t cublas##letter##gemm_v2##suffix(GEMM_START(Int), const T* alpha, const T* a, Int lda,    \
                                                             const T* b, Int ldb, const T* beta, T* c, Int ldc) {     \
    ROUTE(GEMM(precision), handle, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                     \
  }                                                                                                                   \
  TILEFIT_API cublasStatus_t cublas##letter##gemmBatched##suffix(GEMM_START(Int), const T* alpha, const T* const a[], \
                                                                 Int lda, const T* const b[], Int ldb, const T* beta, \
                                                                 T* const c[], Int ldc, Int batch) {                  \
    ROUTE(with_pointer_arrays(GEMM(precision), batch), handle, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta,  \
          c, ldc, batch);                                                                                             \
  }                                                                                                                   \
  TILEFIT_API cublasStatus_t cublas##letter##gemmStridedBatched##suffix(                                              \
      GEMM_START(Int), const T* alpha, const T* a, Int lda, long long stride_a, const T* b, Int ldb,                  \
      long long stride_b, const T* beta, T* c, Int ldc, long long stride_c, Int batch) {                              \
    ROUTE(with_strides(GEMM(precision), stride_a, stride_b, stride_c, batch), handle, transa, transb, m, n, k, alpha, \
          a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, batch);                                         \
  }                                                                                                                   \
  TILEFIT_API cublasStatus_t cublas##letter##trsm_v2##suffix(TRSM_START(Int), const T* alpha, const T* a, Int lda,    \
                                                             T* b, Int ldb) {                                         \
    ROUTE(TRSM(precision), handle, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);                             \
  }                                                                                                                   \
  TILEFIT_API cublasStatus_t cublas##letter##trsmBatched##suffix(TRSM_START(Int), const T* alpha, const T* const a[], \
                                                                 Int lda, T* const b[], Int ldb, Int batch) {         \
    ROUTE(with_pointer_arrays(TRSM(precision), batch), handle, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb,  \
          batch);                                                                                                     \
  }

#define DEFINE_ALL(Int, suffix)                                                                                       \
  FOR_EACH_PRECISION(DEFINE_TYPED, Int, suffix)                                                                       \
  TILEFIT_API cublasStatus_t cublasSgemmEx##suffix(GEMM_START(Int), const float* alpha, Data a, cudaDataType a_type,  \
                                                   Int lda, Data b, cudaDataType b_type, Int ldb, const float* beta,  \
                                                   void* c, cudaDataType c_type, Int ldc) {                           \
    ROUTE(as_sgemm(GEMM_EX(CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT)), handle, transa, transb, m, n, k, alpha, a,      \
          a_type, lda, b, b_type, ldb, beta, c, c_type, ldc);                                                         \
  }                                                                                                                   \
  TILEFIT_API cublasStatus_t cublasGemmEx##suffix(                                                                    \
      GEMM_START(Int), Data alpha, Data a, cudaDataType a_type, Int lda, Data b, cudaDataType b_type, Int ldb,        \
      Data beta, void* c, cudaDataType c_type, Int ldc, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {    \
    ROUTE(GEMM_EX(compute, algorithm), handle, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta,  \
          c, c_type, ldc, compute, algorithm);                                                                        \
  }                                                                                                                   \
  TILEFIT_API cublasStatus_t cublasGemmBatchedEx##suffix(                                                             \
      GEMM_START(Int), Data alpha, const Data a[], cudaDataType a_type, Int lda, const Data b[], cudaDataType b_type, \
      Int ldb, Data beta, void* const c[], cudaDataType c_type, Int ldc, Int batch, cublasComputeType_t compute,      \
      cublasGemmAlgo_t algorithm) {                                                                                   \
    ROUTE(with_pointer_arrays(GEMM_EX(compute, algorithm), batch), handle, transa, transb, m, n, k, alpha, a, a_type, \
          lda, b, b_type, ldb, beta, c, c_type, ldc, batch, compute, algorithm);                                      \
  }                                                                                                                   \
  TILEFIT_API cublasStatus_t cublasGemmStridedBatchedEx##suffix(                                                      \
      GEMM_START(Int), Data alpha, Data a, cudaDataType a_type, Int lda, long long stride_a, Data b,                  \
      cudaDataType b_type, Int ldb, long long stride_b, Data beta, void* c, cudaDataType c_type, Int ldc,             \
      long long stride_c, Int batch, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {                       \
    ROUTE(with_strides(GEMM_EX(compute, algorithm), stride_a, stride_b, stride_c, batch), handle, transa, transb, m,  \
          n, k, alpha, a, a_type, lda, stride_a, b, b_type, ldb, stride_b, beta, c, c_type, ldc, stride_c, batch,     \
          compute, algorithm);                                                                                        \
  }

extern "C" {
DEFINE_ALL(int, )
DEFINE_ALL(int64_t, _64)
}
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
