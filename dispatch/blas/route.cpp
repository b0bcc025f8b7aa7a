#include "dispatch/blas/route.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "dispatch/preload/offer.hpp"

namespace tilefit::blas {

using namespace preload;

bool Route::is_worth_offering(const Request& request) const {
  const auto [mode, notes_calls, is_read] = settings();
  return !is_within_host() &&
         (notes_calls || mode == Mode::always ||
          (mode == Mode::automatic && std::max({request.m, request.n, request.k}) >= least_crossover));
}

// A request's `info` is the lower half of a wide one.
bool Route::is_served(Request request, Integers integers, const Binding& binding) const {
  request.routine = routine_;
  request.precision = precision_;
  if (binding.routine == nullptr) {
    serve(request);
  } else if (!is_taken(request, binding)) {
    return false;
  }
  if (integers.are_wide && request.info != nullptr) request.info[1] = request.info[0] < 0 ? -1 : 0;
  return true;
}

// posv goes in two steps, as B must stay as it is where A has no factor. Each goes where it is faster.
bool Route::is_taken(const Request& request, const Binding& binding) const {
  if (request.info != nullptr) *request.info = 0;
  const int answer = offer(request, binding.routine != nullptr);
  if (answer == wanted_in_steps) {
    serve({.routine = Routine::potrf,
           .precision = request.precision,
           .uplo = request.uplo,
           .n = request.n,
           .c = const_cast<void*>(request.a),
           .ldc = request.lda,
           .info = request.info});
    Request solve = request;
    solve.routine = Routine::potrs;
    if (*request.info == 0) serve(solve);
  } else if (answer > 0 && binding.routine == nullptr) {
    if (request.info != nullptr) *request.info = -answer;
    report_argument(request, answer);
  } else if (answer != done) {
    return false;
  }
  return true;
}

void Route::serve(const Request& request) const {
  HostSymbol& symbol = fortran_symbol(request.routine, request.precision, naming_);
  const Binding& binding = symbol.binding_for(caller());
  if ((is_worth_offering(request) || binding.routine == nullptr) && is_taken(request, binding)) return;
  if (binding.routine != nullptr) return call_fortran(request, binding);
  std::fprintf(stderr, "tilefit: neither a device nor a library of the host can run %s\n", symbol.name());
  std::abort();
}

// Fortran's trsv has no A on the right. It takes the transposed system, and for an adjoint that of the conjugates.
void Route::call_trsv(const Request& x, const Binding& binding) const {
  constexpr size_t one = 1;
  const bool is_right = x.side == 'R';
  const std::int64_t n = is_right ? x.n : x.m;
  const char trans = !is_right || x.transa == '?' ? x.transa : x.transa == 'N' ? 'T' : 'N';
  const auto conjugate = [&] {
    for (std::int64_t i = 0; is_right && x.transa == 'C' && x.ldc != 0 && i < n; ++i) {
      const std::int64_t imaginary = 2 * i * std::abs(x.ldc) + 1;
      if (x.precision == Precision::c) static_cast<float*>(x.c)[imaginary] *= -1;
      if (x.precision == Precision::z) static_cast<double*>(x.c)[imaginary] *= -1;
    }
  };
  conjugate();
  call_host(binding, &x.uplo, &trans, &x.diag, &n, x.a, &x.lda, x.c, &x.ldc, one, one, one);
  conjugate();
}

// The request's integers read the same in either width. Fortran wants the length of each letter at the end.
void Route::call_fortran(const Request& x, const Binding& binding) const {
  constexpr size_t one = 1;
  std::int64_t info = 0;
  switch (x.routine) {
    case Routine::gemm:
      return call_host(binding, &x.transa, &x.transb, &x.m, &x.n, &x.k, x.alpha, x.a, &x.lda, x.b, &x.ldb, x.beta, x.c,
                       &x.ldc, one, one);
    case Routine::rank_update:
      return call_host(binding, &x.uplo, &x.transa, &x.n, &x.k, x.alpha, x.a, &x.lda, x.beta, x.c, &x.ldc, one, one);
    case Routine::trsm:
      return call_host(binding, &x.side, &x.uplo, &x.transa, &x.diag, &x.m, &x.n, x.alpha, x.a, &x.lda, x.c, &x.ldc,
                       one, one, one, one);
    case Routine::trsv: return call_trsv(x, binding);
    case Routine::trtrs:
      call_host(binding, &x.uplo, &x.transa, &x.diag, &x.m, &x.n, x.a, &x.lda, x.c, &x.ldc, &info, one, one, one);
      break;
    case Routine::trtri: call_host(binding, &x.uplo, &x.diag, &x.n, x.c, &x.ldc, &info, one, one); break;
    case Routine::potri:
    case Routine::potrf: call_host(binding, &x.uplo, &x.n, x.c, &x.ldc, &info, one); break;
    case Routine::potrs:
    case Routine::posv: call_host(binding, &x.uplo, &x.n, &x.k, x.a, &x.lda, x.c, &x.ldc, &info, one);
  }
  *x.info = static_cast<std::int32_t>(info);
}

}  // namespace tilefit::blas
