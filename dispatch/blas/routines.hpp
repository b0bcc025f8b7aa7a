// The one list of the drop-in's routines, and of the names under which libraries have them.
#pragma once

namespace tilefit::blas {

// dgemm_, dgemm_64_, and the same after "scipy_", as the OpenBLAS in pip's wheels has them. A suffix means integers of
// 64 bits. The plain names stand for either width.
enum class Naming { plain, suffixed, scipy, scipy_suffixed };

constexpr int routine_count = 10;
constexpr int precision_count = 4;

}  // namespace tilefit::blas

// Each gives X(routine, letter, name, naming, prefix, suffix), in the orders of Routine, Precision and Naming.
// clang-format off
#define FOR_EACH_ROUTINE(X, letter, rank_update_name, ...) \
  X(gemm, letter, gemm, __VA_ARGS__)                       \
  X(rank_update, letter, rank_update_name, __VA_ARGS__)    \
  X(trsm, letter, trsm, __VA_ARGS__)                       \
  X(potrf, letter, potrf, __VA_ARGS__)                     \
  X(potrs, letter, potrs, __VA_ARGS__)                     \
  X(posv, letter, posv, __VA_ARGS__)                       \
  X(trtri, letter, trtri, __VA_ARGS__)                     \
  X(potri, letter, potri, __VA_ARGS__)                     \
  X(trtrs, letter, trtrs, __VA_ARGS__)                     \
  X(trsv, letter, trsv, __VA_ARGS__)

#define FOR_EACH_PRECISION(X, ...)          \
  FOR_EACH_ROUTINE(X, s, syrk, __VA_ARGS__) \
  FOR_EACH_ROUTINE(X, d, syrk, __VA_ARGS__) \
  FOR_EACH_ROUTINE(X, c, herk, __VA_ARGS__) \
  FOR_EACH_ROUTINE(X, z, herk, __VA_ARGS__)

#define FOR_EACH_SYMBOL(X)               \
  FOR_EACH_PRECISION(X, plain, , )       \
  FOR_EACH_PRECISION(X, suffixed, , 64_) \
  FOR_EACH_PRECISION(X, scipy, scipy_, ) \
  FOR_EACH_PRECISION(X, scipy_suffixed, scipy_, 64_)
// clang-format on
