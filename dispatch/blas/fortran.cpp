// The Fortran symbols. Each letter's length follows the arguments, and is passed on as it came.
#include <tilefit/tilefit.h>

#include <algorithm>

#include "dispatch/blas/route.hpp"

namespace {

using namespace tilefit::blas;

// Of a 64-bit integer, it is the lower half. Such a call is never taken.
using Integer = const std::int32_t*;
using Letter = const char*;
using Data = const void*;

template <class MakeRequest, class... Arguments>
void run(const Route& route, Routine routine, Precision precision, std::int64_t largest_size, MakeRequest make_request,
         Arguments... arguments) {
  const auto complete_request = [&] {
    Request request = make_request();
    request.routine = routine;
    request.precision = precision;
    return request;
  };
  route.run(fortran_symbol(routine, precision), largest_size, complete_request, arguments...);
}

}  // namespace

#define SOLVER_SYMBOL(letter, name)                                                                                   \
  TILEFIT_API void letter##name##_(Letter uplo, Integer n, Integer nrhs, Data a, Integer lda, void* b, Integer ldb,   \
                                   std::int32_t* info, size_t length) {                                               \
    const auto request = [&] {                                                                                        \
      return Request{.uplo = *uplo, .n = *n, .k = *nrhs, .a = a, .lda = *lda, .c = b, .ldc = *ldb, .info = info};     \
    };                                                                                                                \
    run(Route(), Routine::name, Precision::letter, std::max(*n, *nrhs), request, uplo, n, nrhs, a, lda, b, ldb, info, \
        length);                                                                                                      \
  }

#define TRIANGLE_SYMBOL(letter, name)                                                                                 \
  TILEFIT_API void letter##name##_(Letter uplo, Integer n, void* a, Integer lda, std::int32_t* info, size_t length) { \
    const auto request = [&] { return Request{.uplo = *uplo, .n = *n, .c = a, .ldc = *lda, .info = info}; };          \
    run(Route(), Routine::name, Precision::letter, *n, request, uplo, n, a, lda, info, length);                       \
  }

#define FORTRAN_SYMBOLS(letter, rank_update_name)                                                                      \
  TILEFIT_API void letter##gemm_(Letter transa, Letter transb, Integer m, Integer n, Integer k, Data alpha, Data a,    \
                                 Integer lda, Data b, Integer ldb, Data beta, void* c, Integer ldc, size_t first,      \
                                 size_t second) {                                                                      \
    const auto request = [&] {                                                                                         \
      return Request{.transa = *transa,                                                                                \
                     .transb = *transb,                                                                                \
                     .m = *m,                                                                                          \
                     .n = *n,                                                                                          \
                     .k = *k,                                                                                          \
                     .alpha = alpha,                                                                                   \
                     .a = a,                                                                                           \
                     .lda = *lda,                                                                                      \
                     .b = b,                                                                                           \
                     .ldb = *ldb,                                                                                      \
                     .beta = beta,                                                                                     \
                     .c = c,                                                                                           \
                     .ldc = *ldc};                                                                                     \
    };                                                                                                                 \
    run(Route(), Routine::gemm, Precision::letter, std::max({*m, *n, *k}), request, transa, transb, m, n, k, alpha, a, \
        lda, b, ldb, beta, c, ldc, first, second);                                                                     \
  }                                                                                                                    \
  TILEFIT_API void letter##rank_update_name##_(Letter uplo, Letter trans, Integer n, Integer k, Data alpha, Data a,    \
                                               Integer lda, Data beta, void* c, Integer ldc, size_t first,             \
                                               size_t second) {                                                        \
    const auto request = [&] {                                                                                         \
      return Request{.transa = *trans,                                                                                 \
                     .uplo = *uplo,                                                                                    \
                     .n = *n,                                                                                          \
                     .k = *k,                                                                                          \
                     .alpha = alpha,                                                                                   \
                     .a = a,                                                                                           \
                     .lda = *lda,                                                                                      \
                     .beta = beta,                                                                                     \
                     .c = c,                                                                                           \
                     .ldc = *ldc};                                                                                     \
    };                                                                                                                 \
    run(Route(), Routine::rank_update, Precision::letter, std::max(*n, *k), request, uplo, trans, n, k, alpha, a, lda, \
        beta, c, ldc, first, second);                                                                                  \
  }                                                                                                                    \
  TILEFIT_API void letter##trsm_(Letter side, Letter uplo, Letter trans, Letter diag, Integer m, Integer n,            \
                                 Data alpha, Data a, Integer lda, void* b, Integer ldb, size_t first, size_t second,   \
                                 size_t third, size_t fourth) {                                                        \
    const auto request = [&] {                                                                                         \
      return Request{.transa = *trans,                                                                                 \
                     .uplo = *uplo,                                                                                    \
                     .side = *side,                                                                                    \
                     .diag = *diag,                                                                                    \
                     .m = *m,                                                                                          \
                     .n = *n,                                                                                          \
                     .alpha = alpha,                                                                                   \
                     .a = a,                                                                                           \
                     .lda = *lda,                                                                                      \
                     .c = b,                                                                                           \
                     .ldc = *ldb};                                                                                     \
    };                                                                                                                 \
    run(Route(), Routine::trsm, Precision::letter, std::max(*m, *n), request, side, uplo, trans, diag, m, n, alpha, a, \
        lda, b, ldb, first, second, third, fourth);                                                                    \
  }                                                                                                                    \
  TILEFIT_API void letter##trsv_(Letter uplo, Letter trans, Letter diag, Integer n, Data a, Integer lda, void* x,      \
                                 Integer incx, size_t first, size_t second, size_t third) {                            \
    const auto request = [&] {                                                                                         \
      return Request{                                                                                                  \
          .transa = *trans, .uplo = *uplo, .diag = *diag, .m = *n, .n = 1, .a = a, .lda = *lda, .c = x, .ldc = *incx}; \
    };                                                                                                                 \
    run(Route(), Routine::trsv, Precision::letter, *n, request, uplo, trans, diag, n, a, lda, x, incx, first, second,  \
        third);                                                                                                        \
  }                                                                                                                    \
  TILEFIT_API void letter##trtrs_(Letter uplo, Letter trans, Letter diag, Integer n, Integer nrhs, Data a,             \
                                  Integer lda, void* b, Integer ldb, std::int32_t* info, size_t first, size_t second,  \
                                  size_t third) {                                                                      \
    const auto request = [&] {                                                                                         \
      return Request{.transa = *trans,                                                                                 \
                     .uplo = *uplo,                                                                                    \
                     .diag = *diag,                                                                                    \
                     .m = *n,                                                                                          \
                     .n = *nrhs,                                                                                       \
                     .a = a,                                                                                           \
                     .lda = *lda,                                                                                      \
                     .c = b,                                                                                           \
                     .ldc = *ldb,                                                                                      \
                     .info = info};                                                                                    \
    };                                                                                                                 \
    run(Route(), Routine::trtrs, Precision::letter, std::max(*n, *nrhs), request, uplo, trans, diag, n, nrhs, a, lda,  \
        b, ldb, info, first, second, third);                                                                           \
  }                                                                                                                    \
  TILEFIT_API void letter##trtri_(Letter uplo, Letter diag, Integer n, void* a, Integer lda, std::int32_t* info,       \
                                  size_t first, size_t second) {                                                       \
    const auto request = [&] {                                                                                         \
      return Request{.uplo = *uplo, .diag = *diag, .n = *n, .c = a, .ldc = *lda, .info = info};                        \
    };                                                                                                                 \
    run(Route(), Routine::trtri, Precision::letter, *n, request, uplo, diag, n, a, lda, info, first, second);          \
  }                                                                                                                    \
  TRIANGLE_SYMBOL(letter, potrf)                                                                                       \
  TRIANGLE_SYMBOL(letter, potri)                                                                                       \
  SOLVER_SYMBOL(letter, potrs)                                                                                         \
  SOLVER_SYMBOL(letter, posv)

extern "C" {
FORTRAN_SYMBOLS(s, syrk)
FORTRAN_SYMBOLS(d, syrk)
FORTRAN_SYMBOLS(c, herk)
FORTRAN_SYMBOLS(z, herk)
}
