// The CBLAS symbols. A row-major call is the column-major one on the transposes.
#include <type_traits>

#include "dispatch/blas/routines.hpp"

namespace {

namespace blas = tilefit::blas;

// A value that is not of the enumeration becomes a letter that is not either.
char letter_of(int value, int first, std::string_view letters) {
  return value >= first && value - first < std::ssize(letters) ? letters[value - first] : '?';
}

bool is_layout(int layout) { return layout == TILEFIT_ROW_MAJOR || layout == TILEFIT_COLUMN_MAJOR; }
char trans_letter(int trans) { return letter_of(trans, TILEFIT_NO_TRANS, "NTC"); }
char uplo_letter(int uplo, int layout) {
  return letter_of(uplo, TILEFIT_UPPER, layout == TILEFIT_ROW_MAJOR ? "LU" : "UL");
}

// CBLAS passes a complex number by its address.
template <class T>
using Factor = std::conditional_t<tilefit::ComplexElement<T>, const T*, T>;

template <class T>
T value_of(Factor<T> factor) {
  if constexpr (tilefit::ComplexElement<T>) return *factor;
  if constexpr (!tilefit::ComplexElement<T>) return factor;
}

// Each gives the position of an illegal argument in the column-major call, 0 for none, and -1 for the layout.

template <class T>
int gemm(int layout, int transa, int transb, int m, int n, int k, Factor<T> alpha, const T* a, int lda, const T* b,
         int ldb, Factor<T> beta, T* c, int ldc) {
  if (!is_layout(layout)) return -1;
  if (layout == TILEFIT_ROW_MAJOR) {
    return gemm<T>(TILEFIT_COLUMN_MAJOR, transb, transa, n, m, k, alpha, b, ldb, a, lda, beta, c, ldc);
  }
  return blas::gemm(trans_letter(transa), trans_letter(transb), m, n, k, value_of<T>(alpha), a, lda, b, ldb,
                    value_of<T>(beta), c, ldc);
}

template <class T>
int rank_update(int layout, int uplo, int trans, int n, int k, blas::Real<T> alpha, const T* a, int lda,
                blas::Real<T> beta, T* c, int ldc) {
  if (!is_layout(layout)) return -1;
  const char* by_rows = tilefit::ComplexElement<T> ? "C?N" : "TNN";
  const char letter = layout == TILEFIT_ROW_MAJOR ? letter_of(trans, TILEFIT_NO_TRANS, by_rows) : trans_letter(trans);
  return blas::rank_update(uplo_letter(uplo, layout), letter, n, k, alpha, a, lda, beta, c, ldc);
}

template <class T>
int trsm(int layout, int side, int uplo, int trans, int diag, int m, int n, Factor<T> alpha, const T* a, int lda, T* b,
         int ldb) {
  if (!is_layout(layout)) return -1;
  const bool by_rows = layout == TILEFIT_ROW_MAJOR;
  return blas::trsm(letter_of(side, TILEFIT_LEFT, by_rows ? "RL" : "LR"), uplo_letter(uplo, layout),
                    trans_letter(trans), letter_of(diag, TILEFIT_NON_UNIT, "NU"), by_rows ? n : m, by_rows ? m : n,
                    value_of<T>(alpha), a, lda, b, ldb);
}

// Libraries differ in how CBLAS reports an illegal argument, so the host's own routine gets to do that.
template <class... Arguments>
void call(const char* symbol, int (*routine)(Arguments...), std::type_identity_t<Arguments>... arguments) {
  const int illegal_position = routine(arguments...);
  if (illegal_position == 0) return;
  void* hosts = blas::find_on_host(symbol);
  if (hosts == nullptr) return blas::report_argument(symbol, std::max(illegal_position, 0) + 1);
  reinterpret_cast<void (*)(Arguments...)>(hosts)(arguments...);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define CBLAS_SYMBOLS(letter, T, rank_update_name)                                                                    \
  TILEFIT_API void cblas_##letter##gemm(int layout, int transa, int transb, int m, int n, int k, Factor<T> alpha,     \
                                        const T* a, int lda, const T* b, int ldb, Factor<T> beta, T* c, int ldc) {    \
    call("cblas_" #letter "gemm", gemm<T>, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);     \
  }                                                                                                                   \
  TILEFIT_API void cblas_##letter##rank_update_name(int layout, int uplo, int trans, int n, int k,                    \
                                                    blas::Real<T> alpha, const T* a, int lda, blas::Real<T> beta,     \
                                                    T* c, int ldc) {                                                  \
    call("cblas_" #letter #rank_update_name, rank_update<T>, layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc); \
  }                                                                                                                   \
  TILEFIT_API void cblas_##letter##trsm(int layout, int side, int uplo, int trans, int diag, int m, int n,            \
                                        Factor<T> alpha, const T* a, int lda, T* b, int ldb) {                        \
    call("cblas_" #letter "trsm", trsm<T>, layout, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);             \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
CBLAS_SYMBOLS(s, float, syrk)
CBLAS_SYMBOLS(d, double, syrk)
CBLAS_SYMBOLS(c, std::complex<float>, herk)
CBLAS_SYMBOLS(z, std::complex<double>, herk)
}
