#include "dispatch/blas/route.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// The linker marks the ends of this library's image.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _etext[];  // NOLINT

namespace tilefit::blas {
namespace {

struct alignas(8) Settings {
  Mode mode = Mode::automatic;
  bool logs = false;
  bool is_read = false;
};

Settings read_settings() {
  const auto is = [](const char* name, const char* value) {
    const char* given = std::getenv(name);
    return std::strcmp(given != nullptr ? given : "", value) == 0;
  };
  constexpr const char* mode = "TILEFIT_OFFLOAD";
  const Settings settings{is(mode, "") || is(mode, "auto") ? Mode::automatic
                          : is(mode, "always")             ? Mode::always
                                                           : Mode::never,
                          !is("TILEFIT_LOG", "") && !is("TILEFIT_LOG", "0"), true};
  if (settings.mode == Mode::never && !is(mode, "never"))
    std::fputs("tilefit: TILEFIT_OFFLOAD names no mode; give auto, always or never. Nothing is offloaded\n", stderr);
  return settings;
}

// Here and below there is no lock, which a fork could leave held. Threads that come at once find the same.
Settings settings() {
  static constinit std::atomic<Settings> known;
  if (!known.load(std::memory_order_relaxed).is_read) known = read_settings();
  return known.load(std::memory_order_relaxed);
}

int offer(const Request& request, const Binding& binding) {
  using Offload = decltype(&tilefit_internal_offload_1);
  static constinit std::atomic<Offload> offload = nullptr;
  const int error_before = errno;
  if (offload == nullptr) {
    const auto found = reinterpret_cast<Offload>(find_in_libtilefit("tilefit_internal_offload_1"));
    offload = found != nullptr ? found : [](const Offer*) noexcept -> int { return declined; };
  }
  const Offer offered{request, settings().mode, binding.routine != nullptr ? &binding : nullptr,
                      [](const void* host) { return has_wide_integers(*static_cast<const Binding*>(host)); }};
  const int answer = offload.load()(&offered);
  errno = error_before;
  return answer;
}

}  // namespace

HostSymbol& fortran_symbol(Routine routine, Precision precision) {
  using S = HostSymbol;
  static constinit std::array<std::array<S, 4>, 10> symbols{{
      {S("sgemm_"), S("dgemm_"), S("cgemm_"), S("zgemm_")},
      {S("ssyrk_"), S("dsyrk_"), S("cherk_"), S("zherk_")},
      {S("strsm_"), S("dtrsm_"), S("ctrsm_"), S("ztrsm_")},
      {S("spotrf_"), S("dpotrf_"), S("cpotrf_"), S("zpotrf_")},
      {S("spotrs_"), S("dpotrs_"), S("cpotrs_"), S("zpotrs_")},
      {S("sposv_"), S("dposv_"), S("cposv_"), S("zposv_")},
      {S("strtri_"), S("dtrtri_"), S("ctrtri_"), S("ztrtri_")},
      {S("spotri_"), S("dpotri_"), S("cpotri_"), S("zpotri_")},
      {S("strtrs_"), S("dtrtrs_"), S("ctrtrs_"), S("ztrtrs_")},
      {S("strsv_"), S("dtrsv_"), S("ctrsv_"), S("ztrsv_")},
  }};
  return symbols[static_cast<size_t>(routine)][static_cast<size_t>(precision)];
}

bool Route::is_own_code(const void* address) { return address >= __ehdr_start && address < _etext; }

bool Route::is_worth_offering(std::int64_t largest_size) {
  const auto [mode, logs, is_read] = settings();
  return logs || mode == Mode::always || (mode == Mode::automatic && largest_size >= least_crossover);
}

// posv goes in two steps, as B must stay as it is where A has no factor. Each goes where it is faster.
bool Route::is_taken(const Request& request, const Binding& binding) const {
  if (request.info != nullptr) *request.info = 0;
  const int answer = offer(request, binding);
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
    report_argument(binding.symbol, answer);
  } else if (answer != done) {
    return false;
  }
  return true;
}

void Route::serve(const Request& request) const {
  const Binding& binding = fortran_symbol(request.routine, request.precision).binding_for(caller_);
  const bool is_offered = !is_within_host_ && is_worth_offering(std::max({request.m, request.n, request.k}));
  if ((is_offered || binding.routine == nullptr) && is_taken(request, binding)) return;
  if (binding.routine != nullptr) return call_fortran(request, binding);
  std::fprintf(stderr, "tilefit: neither a device nor a library of the host can run %s\n", binding.symbol);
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
