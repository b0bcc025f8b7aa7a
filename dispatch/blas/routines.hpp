// The routines of the drop-in BLAS, column-major and in any of its four types. Each checks its arguments in the
// reference's order, and gives the position of the first illegal one, or else does the work and gives 0.
#pragma once

#include <algorithm>
#include <atomic>
#include <complex>

#include "dispatch/blas/host.hpp"
#include "dispatch/blas/offload.hpp"

namespace tilefit::blas {

// In the order of Type.
template <class T>
constexpr size_t index_of = (ComplexElement<T> ? 2 : 0) + (sizeof(decltype(std::real(T{}))) == 8 ? 1 : 0);
template <class T>
constexpr Type type_of = static_cast<Type>(index_of<T>);
template <class T>
using Real = decltype(std::real(T{}));

// Where a letter, in either case, stands among `letters`; -1 if nowhere.
constexpr int place_of(char letter, std::string_view letters) {
  for (size_t i = 0; i < letters.size(); ++i) {
    if (letter == letters[i] || letter == letters[i] - 'A' + 'a') return static_cast<int>(i);
  }
  return -1;
}

// A letter that stands for one of the public enumeration's values, which follow `first`.
template <class Enum>
struct Option {
  Option(char given, std::string_view letters, Enum first)
      : place(place_of(given, letters)), value(static_cast<Enum>(first + place)) {}

  bool is_illegal() const { return place < 0; }

  int place;
  Enum value;
};

inline auto transposition(char letter) { return Option(letter, "NTC", TILEFIT_NO_TRANS); }
inline auto triangle(char letter) { return Option(letter, "UL", TILEFIT_UPPER); }
inline Uplo uplo_of(Option<tilefit_uplo> uplo) { return uplo.value == TILEFIT_UPPER ? Uplo::upper : Uplo::lower; }
inline bool is_short(int ld, int rows) { return ld < std::max(1, rows); }
inline tilefit_matrix matrix(const void* data, int ld) { return tilefit_host_matrix(data, ld, 0); }

template <class T>
Trans trans_of(Option<tilefit_transpose> trans) {
  return trans.place == 2 ? adjoint_in(type_of<T>) : static_cast<Trans>(trans.place);
}

template <class T>
Triangular on_triangle(Option<tilefit_uplo> uplo) {
  return {public_type(type_of<T>), TILEFIT_COLUMN_MAJOR, uplo.value, 1};
}

// Runs the problem on the device, or passes `arguments` to the host's routine. Fortran wants the length of each letter
// after them, and none has more than four.
template <class T, Op op, class MakeCall, class... Arguments>
void run(const Problem& problem, MakeCall make_call, Arguments... arguments) {
  const bool is_ours = !WithinHost::is_active();
  if (is_ours && wants_device(problem) && ran_on_device(make_call)) return;

  static constinit std::atomic<void*> known = nullptr;
  void* routine = known.load(std::memory_order_relaxed);
  if (routine == nullptr) {
    const std::string symbol = fmt::format("{}{}_", "sdcz"[index_of<T>], name_of(op));
    known = routine = find_on_host(symbol);
    if (routine == nullptr && ran_on_device(make_call)) return;
    if (routine == nullptr) give_up(fmt::format("neither a device nor a library of the host can run {}", symbol));
  }
  if (is_ours) note_host_call(problem);
  const WithinHost within;
  reinterpret_cast<void (*)(Arguments..., size_t, size_t, size_t, size_t)>(routine)(arguments..., 1, 1, 1, 1);
}

template <class T>
int gemm(char transa, char transb, int m, int n, int k, T alpha, const T* a, int lda, const T* b, int ldb, T beta, T* c,
         int ldc) {
  const auto op_a = transposition(transa);
  const auto op_b = transposition(transb);
  if (op_a.is_illegal()) return 1;
  if (op_b.is_illegal()) return 2;
  if (m < 0) return 3;
  if (n < 0) return 4;
  if (k < 0) return 5;
  if (is_short(lda, op_a.place == 0 ? m : k)) return 8;
  if (is_short(ldb, op_b.place == 0 ? k : n)) return 10;
  if (is_short(ldc, m)) return 13;
  const auto make_call = [&] {
    return with_scalars(gemm_call({public_type(type_of<T>), TILEFIT_COLUMN_MAJOR, op_a.value, op_b.value, m, n, k,
                                   matrix(a, lda), matrix(b, ldb), matrix(c, ldc), 1}),
                        &alpha, &beta);
  };
  if (m == 0 || n == 0) return 0;
  run<T, Op::gemm>({Op::gemm, type_of<T>, Math::native, m, n, k, 1, trans_of<T>(op_a), trans_of<T>(op_b)}, make_call,
                   &transa, &transb, &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc);
  return 0;
}

// syrk in a real type, and herk in a complex one.
template <class T>
int rank_update(char uplo, char trans, int n, int k, Real<T> alpha, const T* a, int lda, Real<T> beta, T* c, int ldc) {
  constexpr Op op = ComplexElement<T> ? Op::herk : Op::syrk;
  const auto part = triangle(uplo);
  const auto op_a = transposition(trans);
  if (part.is_illegal()) return 1;
  if (op_a.is_illegal() || (op == Op::herk && op_a.value == TILEFIT_TRANS)) return 2;
  if (n < 0) return 3;
  if (k < 0) return 4;
  if (is_short(lda, op_a.place == 0 ? n : k)) return 7;
  if (is_short(ldc, n)) return 10;
  const auto make_call = [&] {
    return with_scalars(rank_update_call(op, on_triangle<T>(part), op_a.value, n, k, matrix(a, lda), matrix(c, ldc)),
                        &alpha, &beta);
  };
  if (n == 0) return 0;
  run<T, op>({.op = op, .type = type_of<T>, .n = n, .k = k, .transa = trans_of<T>(op_a), .uplo = uplo_of(part)},
             make_call, &uplo, &trans, &n, &k, &alpha, a, &lda, &beta, c, &ldc);
  return 0;
}

template <class T>
int trsm(char side, char uplo, char trans, char diag, int m, int n, T alpha, const T* a, int lda, T* b, int ldb) {
  const Option where(side, "LR", TILEFIT_LEFT);
  const auto part = triangle(uplo);
  const auto op_a = transposition(trans);
  const Option diagonal(diag, "NU", TILEFIT_NON_UNIT);
  if (where.is_illegal()) return 1;
  if (part.is_illegal()) return 2;
  if (op_a.is_illegal()) return 3;
  if (diagonal.is_illegal()) return 4;
  if (m < 0) return 5;
  if (n < 0) return 6;
  if (is_short(lda, where.value == TILEFIT_LEFT ? m : n)) return 9;
  if (is_short(ldb, m)) return 11;
  const auto make_call = [&] {
    return with_alpha(
        trsm_call(on_triangle<T>(part), where.value, op_a.value, diagonal.value, m, n, matrix(a, lda), matrix(b, ldb)),
        &alpha);
  };
  if (m == 0 || n == 0) return 0;
  run<T, Op::trsm>({.op = Op::trsm,
                    .type = type_of<T>,
                    .m = m,
                    .n = n,
                    .transa = trans_of<T>(op_a),
                    .uplo = uplo_of(part),
                    .side = static_cast<Side>(where.place),
                    .diagonal = static_cast<Diagonal>(diagonal.place)},
                   make_call, &side, &uplo, &trans, &diag, &m, &n, &alpha, a, &lda, b, &ldb);
  return 0;
}

template <class T>
int potrf(char uplo, int n, T* a, int lda, int* info) {
  const auto part = triangle(uplo);
  if (part.is_illegal()) return 1;
  if (n < 0) return 2;
  if (is_short(lda, n)) return 4;
  const auto make_call = [&] { return potrf_call(on_triangle<T>(part), n, matrix(a, lda), matrix(info, 1)); };
  if (n == 0) return 0;
  run<T, Op::potrf>({.op = Op::potrf, .type = type_of<T>, .n = n, .uplo = uplo_of(part)}, make_call, &uplo, &n, a, &lda,
                    info);
  return 0;
}

// Of potrs and posv.
inline int first_illegal_in_solver(char uplo, int n, int nrhs, int lda, int ldb) {
  if (triangle(uplo).is_illegal()) return 1;
  if (n < 0) return 2;
  if (nrhs < 0) return 3;
  if (is_short(lda, n)) return 5;
  return is_short(ldb, n) ? 7 : 0;
}

template <class T>
int potrs(char uplo, int n, int nrhs, const T* a, int lda, T* b, int ldb, int* info) {
  if (const int position = first_illegal_in_solver(uplo, n, nrhs, lda, ldb)) return position;
  const auto part = triangle(uplo);
  const auto make_call = [&] { return potrs_call(on_triangle<T>(part), n, nrhs, matrix(a, lda), matrix(b, ldb)); };
  if (n == 0 || nrhs == 0) return 0;
  run<T, Op::potrs>({.op = Op::potrs, .type = type_of<T>, .n = n, .k = nrhs, .uplo = uplo_of(part)}, make_call, &uplo,
                    &n, &nrhs, a, &lda, b, &ldb, info);
  return 0;
}

// In two steps, as B must stay as it is where A has no factor. Each goes where it is faster.
template <class T>
int posv(char uplo, int n, int nrhs, T* a, int lda, T* b, int ldb, int* info) {
  if (const int position = first_illegal_in_solver(uplo, n, nrhs, lda, ldb)) return position;
  potrf(uplo, n, a, lda, info);
  return *info == 0 ? potrs(uplo, n, nrhs, a, lda, b, ldb, info) : 0;
}

}  // namespace tilefit::blas
