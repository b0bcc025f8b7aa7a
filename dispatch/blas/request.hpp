// What the drop-in BLAS passes to libtilefit. The drop-in is in every process that it is preloaded into, so it needs
// nothing but the C library, and loads libtilefit only for a call that may be offloaded.
#pragma once

#include <cstdint>

namespace tilefit::blas {

// No crossover is smaller, so no smaller call is worth asking about.
constexpr std::int64_t least_crossover = 64;

enum class Mode { automatic, always, never };
// A rank update is syrk in a real type, and herk in a complex one.
enum class Routine { gemm, rank_update, trsm, potrf, potrs, posv, trtri, potri, trtrs, trsv };
// In the order of the letters s, d, c and z.
enum class Precision { s, d, c, z };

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

struct Offer {
  const Request& request;
  Mode mode;
  // The host's routine, which takes whatever is declined; null if there is none.
  const void* host;
  // Whether the program's integers have 64 bits. Finding out calls the host's BLAS, so it is asked last.
  bool (*has_wide_integers)(const void* host);
};

// A positive answer is the position of an illegal argument.
enum Answer : int { declined = 0, done = -1, wanted_in_steps = -2 };

}  // namespace tilefit::blas

// Not for applications. Its number changes with the structs above.
extern "C" [[gnu::visibility("default")]] int tilefit_internal_offload_1(const tilefit::blas::Offer* offer) noexcept;
