// The CBLAS symbols. A row-major call is the column-major one on the transposes.
#include <tilefit/tilefit.h>

#include <string_view>
#include <utility>

#include "dispatch/blas/route.hpp"

namespace {

using namespace tilefit::blas;

// A whole register or stack slot, so that a program's 64-bit integers pass through.
using Integer = std::int64_t;
using Data = const void*;

// A value that is not of its enumeration becomes a letter that is not either. So does any under an unknown layout.
char letter_of(int value, int first, int layout, std::string_view by_columns, std::string_view by_rows) {
  const std::string_view letters = layout == TILEFIT_COLUMN_MAJOR ? by_columns
                                   : layout == TILEFIT_ROW_MAJOR  ? by_rows
                                                                  : "";
  return value >= first && value - first < std::ssize(letters) ? letters[value - first] : '?';
}

char trans_letter(int trans, int layout) { return letter_of(trans, TILEFIT_NO_TRANS, layout, "NTC", "NTC"); }
char uplo_letter(int uplo, int layout) { return letter_of(uplo, TILEFIT_UPPER, layout, "UL", "LU"); }

// CBLAS passes a real factor by value, and a complex one by its address.
template <class Factor>
Data address_of(const Factor& factor) {
  if constexpr (std::is_pointer_v<Factor>) return factor;
  if constexpr (!std::is_pointer_v<Factor>) return &factor;
}

template <class Factor>
void gemm(const Route& route, int layout, int transa, int transb, Integer m, Integer n, Integer k, Factor alpha, Data a,
          Integer lda, Data b, Integer ldb, Factor beta, void* c, Integer ldc) {
  const auto request = [&](Integers read) {
    Request x{.transa = trans_letter(transa, layout),
              .transb = trans_letter(transb, layout),
              .m = read(m),
              .n = read(n),
              .k = read(k),
              .alpha = address_of(alpha),
              .a = a,
              .lda = read(lda),
              .b = b,
              .ldb = read(ldb),
              .beta = address_of(beta),
              .c = c,
              .ldc = read(ldc)};
    if (layout != TILEFIT_ROW_MAJOR) return x;
    std::swap(x.transa, x.transb);
    std::swap(x.m, x.n);
    std::swap(x.a, x.b);
    std::swap(x.lda, x.ldb);
    return x;
  };
  route.run(request, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

template <class Real>
void rank_update(const Route& route, int layout, int uplo, int trans, Integer n, Integer k, Real alpha, Data a,
                 Integer lda, Real beta, void* c, Integer ldc) {
  const auto request = [&](Integers read) {
    return Request{
        .transa = letter_of(trans, TILEFIT_NO_TRANS, layout, "NTC", route.precision() >= Precision::c ? "C?N" : "TNN"),
        .uplo = uplo_letter(uplo, layout),
        .n = read(n),
        .k = read(k),
        .alpha = &alpha,
        .a = a,
        .lda = read(lda),
        .beta = &beta,
        .c = c,
        .ldc = read(ldc)};
  };
  route.run(request, layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);
}

template <class Factor>
void trsm(const Route& route, int layout, int side, int uplo, int trans, int diag, Integer m, Integer n, Factor alpha,
          Data a, Integer lda, void* b, Integer ldb) {
  const auto request = [&](Integers read) {
    const bool by_rows = layout == TILEFIT_ROW_MAJOR;
    return Request{.transa = trans_letter(trans, layout),
                   .uplo = uplo_letter(uplo, layout),
                   .side = letter_of(side, TILEFIT_LEFT, layout, "LR", "RL"),
                   .diag = letter_of(diag, TILEFIT_NON_UNIT, layout, "NU", "NU"),
                   .m = read(by_rows ? n : m),
                   .n = read(by_rows ? m : n),
                   .alpha = address_of(alpha),
                   .a = a,
                   .lda = read(lda),
                   .c = b,
                   .ldc = read(ldb)};
  };
  route.run(request, layout, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);
}

// A row-major system is that of the vector as a row, with A on its right.
void trsv(const Route& route, int layout, int uplo, int trans, int diag, Integer n, Data a, Integer lda, void* x,
          Integer incx) {
  const auto request = [&](Integers read) {
    const bool by_rows = layout == TILEFIT_ROW_MAJOR;
    return Request{.transa = trans_letter(trans, layout),
                   .uplo = uplo_letter(uplo, layout),
                   .side = by_rows ? 'R' : 'L',
                   .diag = letter_of(diag, TILEFIT_NON_UNIT, layout, "NU", "NU"),
                   .m = by_rows ? 1 : read(n),
                   .n = by_rows ? read(n) : 1,
                   .a = a,
                   .lda = read(lda),
                   .c = x,
                   .ldc = read(incx)};
  };
  route.run(request, layout, uplo, trans, diag, n, a, lda, x, incx);
}

template <Precision precision>
using Real = std::conditional_t<precision == Precision::s || precision == Precision::c, float, double>;
template <Precision precision>
using Factor = std::conditional_t<precision >= Precision::c, Data, Real<precision>>;

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names that are being declared.
#define ROUTE(symbol, ...)                                                   \
  static constinit tilefit::preload::HostSymbol host(#symbol, host_routine); \
  const Route route(host, __VA_ARGS__)

#define DEFINE_gemm(symbol, precision, naming)                                                                       \
  TILEFIT_API void symbol(int layout, int transa, int transb, Integer m, Integer n, Integer k,                       \
                          Factor<precision> alpha, Data a, Integer lda, Data b, Integer ldb, Factor<precision> beta, \
                          void* c, Integer ldc) {                                                                    \
    ROUTE(symbol, Routine::gemm, precision, naming);                                                                 \
    gemm(route, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                               \
  }
#define DEFINE_rank_update(symbol, precision, naming)                                                           \
  TILEFIT_API void symbol(int layout, int uplo, int trans, Integer n, Integer k, Real<precision> alpha, Data a, \
                          Integer lda, Real<precision> beta, void* c, Integer ldc) {                            \
    ROUTE(symbol, Routine::rank_update, precision, naming);                                                     \
    rank_update(route, layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);                                 \
  }
#define DEFINE_trsm(symbol, precision, naming)                                                       \
  TILEFIT_API void symbol(int layout, int side, int uplo, int trans, int diag, Integer m, Integer n, \
                          Factor<precision> alpha, Data a, Integer lda, void* b, Integer ldb) {      \
    ROUTE(symbol, Routine::trsm, precision, naming);                                                 \
    trsm(route, layout, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);                       \
  }
#define DEFINE_trsv(symbol, precision, naming)                                                                \
  TILEFIT_API void symbol(int layout, int uplo, int trans, int diag, Integer n, Data a, Integer lda, void* x, \
                          Integer incx) {                                                                     \
    ROUTE(symbol, Routine::trsv, precision, naming);                                                          \
    trsv(route, layout, uplo, trans, diag, n, a, lda, x, incx);                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)
// These are LAPACK's.
#define DEFINE_potrf(...)
#define DEFINE_potrs(...)
#define DEFINE_posv(...)
#define DEFINE_trtri(...)
#define DEFINE_potri(...)
#define DEFINE_trtrs(...)

#define DEFINE(routine, letter, name, naming, prefix, suffix) \
  DEFINE_##routine(prefix##cblas_##letter##name##suffix, Precision::letter, Naming::naming)

extern "C" {
FOR_EACH_SYMBOL(DEFINE)
}
