// cuSOLVER's symbols. NVIDIA's header declares each, so the compiler holds these signatures against it.
#include <tilefit/tilefit.h>

#include "dispatch/cublas/route.hpp"

namespace {

using namespace tilefit::cublas;

using Count = std::int64_t;

// potrf or potri. The caller's workspace is not used.
Described in_place(Routine routine, Precision precision, cublasFillMode_t uplo, Count n, void* a, Count lda,
                   int* info) {
  return {
      {.routine = routine, .precision = precision, .uplo = letter_of(uplo), .n = n, .c = a, .ldc = lda, .info = info}};
}

Described potrs(Precision precision, cublasFillMode_t uplo, Count n, Count nrhs, const void* a, Count lda, void* b,
                Count ldb, int* info) {
  return {{.routine = Routine::potrs,
           .precision = precision,
           .uplo = letter_of(uplo),
           .n = n,
           .k = nrhs,
           .a = a,
           .lda = lda,
           .c = b,
           .ldc = ldb,
           .info = info}};
}

Described with_one_column(Described call) {
  if (call.request.k != 1) call.device.obstacle = "cuSOLVER refuses a batch with several columns";
  return call;
}

Described with_types(Described call, cudaDataType first, cudaDataType second) {
  const std::optional<Precision> precision = precision_of(first, second, second);
  call.device.has_known_types = precision && *precision <= Precision::z;
  call.request.precision = precision.value_or(Precision::s);
  return call;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define DEFINE_TYPED(letter, T, precision, ...)                                                                        \
  TILEFIT_API cusolverStatus_t cusolverDn##letter##potrf(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n,      \
                                                         T* a, int lda, T* work, int work_size, int* info) {           \
    ROUTE(in_place(Routine::potrf, precision, uplo, n, a, lda, info), handle, uplo, n, a, lda, work, work_size, info); \
  }                                                                                                                    \
  TILEFIT_API cusolverStatus_t cusolverDn##letter##potri(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n,      \
                                                         T* a, int lda, T* work, int work_size, int* info) {           \
    ROUTE(in_place(Routine::potri, precision, uplo, n, a, lda, info), handle, uplo, n, a, lda, work, work_size, info); \
  }                                                                                                                    \
  TILEFIT_API cusolverStatus_t cusolverDn##letter##potrs(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n,      \
                                                         int nrhs, const T* a, int lda, T* b, int ldb, int* info) {    \
    ROUTE(potrs(precision, uplo, n, nrhs, a, lda, b, ldb, info), handle, uplo, n, nrhs, a, lda, b, ldb, info);         \
  }                                                                                                                    \
  TILEFIT_API cusolverStatus_t cusolverDn##letter##potrfBatched(cusolverDnHandle_t handle, cublasFillMode_t uplo,      \
                                                                int n, T* a[], int lda, int* info, int batch) {        \
    ROUTE(with_pointer_arrays(in_place(Routine::potrf, precision, uplo, n, a, lda, info), batch), handle, uplo, n, a,  \
          lda, info, batch);                                                                                           \
  }                                                                                                                    \
  TILEFIT_API cusolverStatus_t cusolverDn##letter##potrsBatched(cusolverDnHandle_t handle, cublasFillMode_t uplo,      \
                                                                int n, int nrhs, T* a[], int lda, T* b[], int ldb,     \
                                                                int* info, int batch) {                                \
    ROUTE(with_one_column(with_pointer_arrays(potrs(precision, uplo, n, nrhs, a, lda, b, ldb, info), batch)), handle,  \
          uplo, n, nrhs, a, lda, b, ldb, info, batch);                                                                 \
  }

extern "C" {

FOR_EACH_PRECISION(DEFINE_TYPED, )

TILEFIT_API cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                              cublasFillMode_t uplo, int64_t n, cudaDataType type, void* a, int64_t lda,
                                              cudaDataType compute, void* work, size_t work_bytes, void* host_work,
                                              size_t host_work_bytes, int* info) {
  ROUTE(with_types(in_place(Routine::potrf, Precision::s, uplo, n, a, lda, info), type, compute), handle, params, uplo,
        n, type, a, lda, compute, work, work_bytes, host_work, host_work_bytes, info);
}

TILEFIT_API cusolverStatus_t cusolverDnXpotrs(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                              cublasFillMode_t uplo, int64_t n, int64_t nrhs, cudaDataType a_type,
                                              const void* a, int64_t lda, cudaDataType b_type, void* b, int64_t ldb,
                                              int* info) {
  ROUTE(with_types(potrs(Precision::s, uplo, n, nrhs, a, lda, b, ldb, info), a_type, b_type), handle, params, uplo, n,
        nrhs, a_type, a, lda, b_type, b, ldb, info);
}
}
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
