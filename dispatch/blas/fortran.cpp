// The Fortran symbols. Each letter's length follows the arguments, and is passed on as it came.
#include <tilefit/tilefit.h>

#include "dispatch/blas/route.hpp"

namespace {

using namespace tilefit::blas;

using Integer = const void*;
using Info = std::int32_t*;
using Letter = const char*;
using Data = const void*;

void gemm(const Route& route, Letter transa, Letter transb, Integer m, Integer n, Integer k, Data alpha, Data a,
          Integer lda, Data b, Integer ldb, Data beta, void* c, Integer ldc, size_t first, size_t second) {
  const auto request = [&](Integers read) {
    return Request{.transa = *transa,
                   .transb = *transb,
                   .m = read(m),
                   .n = read(n),
                   .k = read(k),
                   .alpha = alpha,
                   .a = a,
                   .lda = read(lda),
                   .b = b,
                   .ldb = read(ldb),
                   .beta = beta,
                   .c = c,
                   .ldc = read(ldc)};
  };
  route.run(request, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, first, second);
}

void rank_update(const Route& route, Letter uplo, Letter trans, Integer n, Integer k, Data alpha, Data a, Integer lda,
                 Data beta, void* c, Integer ldc, size_t first, size_t second) {
  const auto request = [&](Integers read) {
    return Request{.transa = *trans,
                   .uplo = *uplo,
                   .n = read(n),
                   .k = read(k),
                   .alpha = alpha,
                   .a = a,
                   .lda = read(lda),
                   .beta = beta,
                   .c = c,
                   .ldc = read(ldc)};
  };
  route.run(request, uplo, trans, n, k, alpha, a, lda, beta, c, ldc, first, second);
}

void trsm(const Route& route, Letter side, Letter uplo, Letter trans, Letter diag, Integer m, Integer n, Data alpha,
          Data a, Integer lda, void* b, Integer ldb, size_t first, size_t second, size_t third, size_t fourth) {
  const auto request = [&](Integers read) {
    return Request{.transa = *trans,
                   .uplo = *uplo,
                   .side = *side,
                   .diag = *diag,
                   .m = read(m),
                   .n = read(n),
                   .alpha = alpha,
                   .a = a,
                   .lda = read(lda),
                   .c = b,
                   .ldc = read(ldb)};
  };
  route.run(request, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb, first, second, third, fourth);
}

void trsv(const Route& route, Letter uplo, Letter trans, Letter diag, Integer n, Data a, Integer lda, void* x,
          Integer incx, size_t first, size_t second, size_t third) {
  const auto request = [&](Integers read) {
    return Request{.transa = *trans,
                   .uplo = *uplo,
                   .diag = *diag,
                   .m = read(n),
                   .n = 1,
                   .a = a,
                   .lda = read(lda),
                   .c = x,
                   .ldc = read(incx)};
  };
  route.run(request, uplo, trans, diag, n, a, lda, x, incx, first, second, third);
}

void trtrs(const Route& route, Letter uplo, Letter trans, Letter diag, Integer n, Integer nrhs, Data a, Integer lda,
           void* b, Integer ldb, Info info, size_t first, size_t second, size_t third) {
  const auto request = [&](Integers read) {
    return Request{.transa = *trans,
                   .uplo = *uplo,
                   .diag = *diag,
                   .m = read(n),
                   .n = read(nrhs),
                   .a = a,
                   .lda = read(lda),
                   .c = b,
                   .ldc = read(ldb),
                   .info = info};
  };
  route.run(request, uplo, trans, diag, n, nrhs, a, lda, b, ldb, info, first, second, third);
}

void trtri(const Route& route, Letter uplo, Letter diag, Integer n, void* a, Integer lda, Info info, size_t first,
           size_t second) {
  const auto request = [&](Integers read) {
    return Request{.uplo = *uplo, .diag = *diag, .n = read(n), .c = a, .ldc = read(lda), .info = info};
  };
  route.run(request, uplo, diag, n, a, lda, info, first, second);
}

// Also potri.
void potrf(const Route& route, Letter uplo, Integer n, void* a, Integer lda, Info info, size_t length) {
  const auto request = [&](Integers read) {
    return Request{.uplo = *uplo, .n = read(n), .c = a, .ldc = read(lda), .info = info};
  };
  route.run(request, uplo, n, a, lda, info, length);
}

// Also posv.
void potrs(const Route& route, Letter uplo, Integer n, Integer nrhs, Data a, Integer lda, void* b, Integer ldb,
           Info info, size_t length) {
  const auto request = [&](Integers read) {
    return Request{
        .uplo = *uplo, .n = read(n), .k = read(nrhs), .a = a, .lda = read(lda), .c = b, .ldc = read(ldb), .info = info};
  };
  route.run(request, uplo, n, nrhs, a, lda, b, ldb, info, length);
}

}  // namespace

#define DEFINE_gemm(symbol, route)                                                                                    \
  void symbol(Letter transa, Letter transb, Integer m, Integer n, Integer k, Data alpha, Data a, Integer lda, Data b, \
              Integer ldb, Data beta, void* c, Integer ldc, size_t first, size_t second) {                            \
    gemm(route, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, first, second);                         \
  }
#define DEFINE_rank_update(symbol, route)                                                                           \
  void symbol(Letter uplo, Letter trans, Integer n, Integer k, Data alpha, Data a, Integer lda, Data beta, void* c, \
              Integer ldc, size_t first, size_t second) {                                                           \
    rank_update(route, uplo, trans, n, k, alpha, a, lda, beta, c, ldc, first, second);                              \
  }
#define DEFINE_trsm(symbol, route)                                                                           \
  void symbol(Letter side, Letter uplo, Letter trans, Letter diag, Integer m, Integer n, Data alpha, Data a, \
              Integer lda, void* b, Integer ldb, size_t first, size_t second, size_t third, size_t fourth) { \
    trsm(route, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb, first, second, third, fourth);         \
  }
#define DEFINE_trsv(symbol, route)                                                                           \
  void symbol(Letter uplo, Letter trans, Letter diag, Integer n, Data a, Integer lda, void* x, Integer incx, \
              size_t first, size_t second, size_t third) {                                                   \
    trsv(route, uplo, trans, diag, n, a, lda, x, incx, first, second, third);                                \
  }
#define DEFINE_trtrs(symbol, route)                                                                          \
  void symbol(Letter uplo, Letter trans, Letter diag, Integer n, Integer nrhs, Data a, Integer lda, void* b, \
              Integer ldb, Info info, size_t first, size_t second, size_t third) {                           \
    trtrs(route, uplo, trans, diag, n, nrhs, a, lda, b, ldb, info, first, second, third);                    \
  }
#define DEFINE_trtri(symbol, route)                                                                                \
  void symbol(Letter uplo, Letter diag, Integer n, void* a, Integer lda, Info info, size_t first, size_t second) { \
    trtri(route, uplo, diag, n, a, lda, info, first, second);                                                      \
  }
#define DEFINE_potrf(symbol, route)                                                     \
  void symbol(Letter uplo, Integer n, void* a, Integer lda, Info info, size_t length) { \
    potrf(route, uplo, n, a, lda, info, length);                                        \
  }
#define DEFINE_potrs(symbol, route)                                                                       \
  void symbol(Letter uplo, Integer n, Integer nrhs, Data a, Integer lda, void* b, Integer ldb, Info info, \
              size_t length) {                                                                            \
    potrs(route, uplo, n, nrhs, a, lda, b, ldb, info, length);                                            \
  }
#define DEFINE_potri DEFINE_potrf
#define DEFINE_posv DEFINE_potrs

#define ROUTE(...) Route(fortran_symbol(__VA_ARGS__), __VA_ARGS__)
#define DEFINE(routine, letter, name, naming, prefix, suffix)   \
  TILEFIT_API DEFINE_##routine(prefix##letter##name##_##suffix, \
                               ROUTE(Routine::routine, Precision::letter, Naming::naming))

extern "C" {
FOR_EACH_SYMBOL(DEFINE)
}
