// The CBLAS symbols. A row-major call is the column-major one on the transposes.
#include <tilefit/tilefit.h>

#include <algorithm>
#include <string_view>

#include "dispatch/blas/route.hpp"

namespace {

using namespace tilefit::blas;

// A whole register or stack slot, so that a program's 64-bit integers pass through.
using Integer = std::int64_t;
using Data = const void*;

// For a program of 32-bit integers, the upper half holds anything.
std::int32_t lower_half(Integer value) { return static_cast<std::int32_t>(value); }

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
void gemm(const Route& route, HostSymbol& symbol, Precision precision, int layout, int transa, int transb, Integer m,
          Integer n, Integer k, Factor alpha, Data a, Integer lda, Data b, Integer ldb, Factor beta, void* c,
          Integer ldc) {
  const auto request = [&] {
    Request x{Routine::gemm,
              precision,
              trans_letter(transa, layout),
              trans_letter(transb, layout),
              'L',
              'L',
              'N',
              lower_half(m),
              lower_half(n),
              lower_half(k),
              address_of(alpha),
              a,
              lower_half(lda),
              b,
              lower_half(ldb),
              address_of(beta),
              c,
              lower_half(ldc)};
    if (layout != TILEFIT_ROW_MAJOR) return x;
    std::swap(x.transa, x.transb);
    std::swap(x.m, x.n);
    std::swap(x.a, x.b);
    std::swap(x.lda, x.ldb);
    return x;
  };
  route.run(symbol, std::max({lower_half(m), lower_half(n), lower_half(k)}), request, layout, transa, transb, m, n, k,
            alpha, a, lda, b, ldb, beta, c, ldc);
}

template <class Real>
void rank_update(const Route& route, HostSymbol& symbol, Precision precision, int layout, int uplo, int trans,
                 Integer n, Integer k, Real alpha, Data a, Integer lda, Real beta, void* c, Integer ldc) {
  const auto request = [&] {
    return Request{
        .routine = Routine::rank_update,
        .precision = precision,
        .transa = letter_of(trans, TILEFIT_NO_TRANS, layout, "NTC", precision >= Precision::c ? "C?N" : "TNN"),
        .uplo = uplo_letter(uplo, layout),
        .n = lower_half(n),
        .k = lower_half(k),
        .alpha = &alpha,
        .a = a,
        .lda = lower_half(lda),
        .beta = &beta,
        .c = c,
        .ldc = lower_half(ldc)};
  };
  route.run(symbol, std::max(lower_half(n), lower_half(k)), request, layout, uplo, trans, n, k, alpha, a, lda, beta, c,
            ldc);
}

template <class Factor>
void trsm(const Route& route, HostSymbol& symbol, Precision precision, int layout, int side, int uplo, int trans,
          int diag, Integer m, Integer n, Factor alpha, Data a, Integer lda, void* b, Integer ldb) {
  const auto request = [&] {
    const bool by_rows = layout == TILEFIT_ROW_MAJOR;
    return Request{.routine = Routine::trsm,
                   .precision = precision,
                   .transa = trans_letter(trans, layout),
                   .uplo = uplo_letter(uplo, layout),
                   .side = letter_of(side, TILEFIT_LEFT, layout, "LR", "RL"),
                   .diag = letter_of(diag, TILEFIT_NON_UNIT, layout, "NU", "NU"),
                   .m = lower_half(by_rows ? n : m),
                   .n = lower_half(by_rows ? m : n),
                   .alpha = address_of(alpha),
                   .a = a,
                   .lda = lower_half(lda),
                   .c = b,
                   .ldc = lower_half(ldb)};
  };
  route.run(symbol, std::max(lower_half(m), lower_half(n)), request, layout, side, uplo, trans, diag, m, n, alpha, a,
            lda, b, ldb);
}

// A row-major system is that of the vector as a row, with A on its right.
void trsv(const Route& route, HostSymbol& symbol, Precision precision, int layout, int uplo, int trans, int diag,
          Integer n, Data a, Integer lda, void* x, Integer incx) {
  const auto request = [&] {
    const bool by_rows = layout == TILEFIT_ROW_MAJOR;
    return Request{.routine = Routine::trsv,
                   .precision = precision,
                   .transa = trans_letter(trans, layout),
                   .uplo = uplo_letter(uplo, layout),
                   .side = by_rows ? 'R' : 'L',
                   .diag = letter_of(diag, TILEFIT_NON_UNIT, layout, "NU", "NU"),
                   .m = by_rows ? 1 : lower_half(n),
                   .n = by_rows ? lower_half(n) : 1,
                   .a = a,
                   .lda = lower_half(lda),
                   .c = x,
                   .ldc = lower_half(incx)};
  };
  route.run(symbol, lower_half(n), request, layout, uplo, trans, diag, n, a, lda, x, incx);
}

}  // namespace

#define CBLAS_SYMBOLS(letter, Factor, Real, rank_update_name)                                                          \
  TILEFIT_API void cblas_##letter##gemm(int layout, int transa, int transb, Integer m, Integer n, Integer k,           \
                                        Factor alpha, Data a, Integer lda, Data b, Integer ldb, Factor beta, void* c,  \
                                        Integer ldc) {                                                                 \
    static constinit HostSymbol symbol("cblas_" #letter "gemm");                                                       \
    gemm(Route(), symbol, Precision::letter, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);    \
  }                                                                                                                    \
  TILEFIT_API void cblas_##letter##rank_update_name(int layout, int uplo, int trans, Integer n, Integer k, Real alpha, \
                                                    Data a, Integer lda, Real beta, void* c, Integer ldc) {            \
    static constinit HostSymbol symbol("cblas_" #letter #rank_update_name);                                            \
    rank_update(Route(), symbol, Precision::letter, layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);           \
  }                                                                                                                    \
  TILEFIT_API void cblas_##letter##trsm(int layout, int side, int uplo, int trans, int diag, Integer m, Integer n,     \
                                        Factor alpha, Data a, Integer lda, void* b, Integer ldb) {                     \
    static constinit HostSymbol symbol("cblas_" #letter "trsm");                                                       \
    trsm(Route(), symbol, Precision::letter, layout, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);            \
  }                                                                                                                    \
  TILEFIT_API void cblas_##letter##trsv(int layout, int uplo, int trans, int diag, Integer n, Data a, Integer lda,     \
                                        void* x, Integer incx) {                                                       \
    static constinit HostSymbol symbol("cblas_" #letter "trsv");                                                       \
    trsv(Route(), symbol, Precision::letter, layout, uplo, trans, diag, n, a, lda, x, incx);                           \
  }

extern "C" {
CBLAS_SYMBOLS(s, float, float, syrk)
CBLAS_SYMBOLS(d, double, double, syrk)
CBLAS_SYMBOLS(c, Data, float, herk)
CBLAS_SYMBOLS(z, Data, double, herk)
}
