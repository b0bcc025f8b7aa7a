// A call of BLAS or LAPACK, as the drop-ins pass it to libtilefit.
#pragma once

#include <cstdint>

namespace tilefit::blas {

// No crossover is smaller, so no smaller call is worth asking about.
constexpr std::int64_t least_crossover = 64;

// A rank update is syrk in a real type, and herk in a complex one.
enum class Routine { gemm, rank_update, trsm, potrf, potrs, posv, trtri, potri, trtrs, trsv };
// The last two, f16 and bf16, are cuBLAS's.
enum class Precision { s, d, c, z, h, b };

// A column-major call with Fortran's letters, not yet checked. The output is `c`, also where BLAS calls it B or A.
// trtrs and trsv have the sizes of a trsm. For trsv, `ldc` is the increment, and a row-major A stands on the right.
struct Request {
  Routine routine;
  Precision precision;
  char transa = 'N';
  char transb = 'N';
  char uplo = 'L';
  char side = 'L';
  char diag = 'N';
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;  // Also the number of right-hand sides.
  const void* alpha = nullptr;
  const void* a = nullptr;
  std::int64_t lda = 0;
  const void* b = nullptr;
  std::int64_t ldb = 0;
  const void* beta = nullptr;
  void* c = nullptr;
  std::int64_t ldc = 0;
  std::int32_t* info = nullptr;
};

}  // namespace tilefit::blas
