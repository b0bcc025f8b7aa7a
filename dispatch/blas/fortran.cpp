// The Fortran symbols, with 32-bit integers. The lengths that follow a call's arguments are not needed.
#include "dispatch/blas/routines.hpp"

namespace {

namespace blas = tilefit::blas;

void conclude(const char* routine, int illegal_position) {
  if (illegal_position != 0) blas::report_argument(routine, illegal_position);
}

// LAPACK also gives the position in `info`.
template <class Work>
void with_info(const char* routine, int* info, Work work) {
  *info = 0;
  const int illegal_position = work();
  if (illegal_position != 0) *info = -illegal_position;
  conclude(routine, illegal_position);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define FORTRAN_SYMBOLS(letter, T, rank_update_name)                                                                 \
  TILEFIT_API void letter##gemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,   \
                                 const T* alpha, const T* a, const int* lda, const T* b, const int* ldb,             \
                                 const T* beta, T* c, const int* ldc) {                                              \
    conclude(#letter "gemm", blas::gemm(*transa, *transb, *m, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc));    \
  }                                                                                                                  \
  TILEFIT_API void letter##rank_update_name##_(const char* uplo, const char* trans, const int* n, const int* k,      \
                                               const blas::Real<T>* alpha, const T* a, const int* lda,               \
                                               const blas::Real<T>* beta, T* c, const int* ldc) {                    \
    conclude(#letter #rank_update_name, blas::rank_update(*uplo, *trans, *n, *k, *alpha, a, *lda, *beta, c, *ldc));  \
  }                                                                                                                  \
  TILEFIT_API void letter##trsm_(const char* side, const char* uplo, const char* trans, const char* diag,            \
                                 const int* m, const int* n, const T* alpha, const T* a, const int* lda, T* b,       \
                                 const int* ldb) {                                                                   \
    conclude(#letter "trsm", blas::trsm(*side, *uplo, *trans, *diag, *m, *n, *alpha, a, *lda, b, *ldb));             \
  }                                                                                                                  \
  TILEFIT_API void letter##potrf_(const char* uplo, const int* n, T* a, const int* lda, int* info) {                 \
    with_info(#letter "potrf", info, [&] { return blas::potrf(*uplo, *n, a, *lda, info); });                         \
  }                                                                                                                  \
  TILEFIT_API void letter##potrs_(const char* uplo, const int* n, const int* nrhs, const T* a, const int* lda, T* b, \
                                  const int* ldb, int* info) {                                                       \
    with_info(#letter "potrs", info, [&] { return blas::potrs(*uplo, *n, *nrhs, a, *lda, b, *ldb, info); });         \
  }                                                                                                                  \
  TILEFIT_API void letter##posv_(const char* uplo, const int* n, const int* nrhs, T* a, const int* lda, T* b,        \
                                 const int* ldb, int* info) {                                                        \
    with_info(#letter "posv", info, [&] { return blas::posv(*uplo, *n, *nrhs, a, *lda, b, *ldb, info); });           \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
FORTRAN_SYMBOLS(s, float, syrk)
FORTRAN_SYMBOLS(d, double, syrk)
FORTRAN_SYMBOLS(c, std::complex<float>, herk)
FORTRAN_SYMBOLS(z, std::complex<double>, herk)
}
