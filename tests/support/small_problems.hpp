// Problems that several tests use.
#pragma once

#include <vector>

#include "kernels/cholesky/cholesky.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/problem.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/inverse/inverse.hpp"
#include "kernels/solve/solve.hpp"
#include "kernels/update/update.hpp"

namespace tilefit::test {

constexpr Problem square(Size n) { return {.m = n, .n = n, .k = n}; }

// A batch of two, in the operation's first type.
inline Problem plain_problem_of(Op op, Size m = 44, Size n = 40, Size k = 12) {
  Problem p = usual_problem(op, op->types.has(Type::f32) ? Type::f32 : Type::c32);
  p.m = op->has_m ? m : 0;
  p.n = n;
  p.k = op->has_k ? k : 0;
  p.batch = 2;
  p.align = packed_align(p);
  return p;
}

// These two are small and ragged, and reach every portable variant in every type.
inline std::vector<Problem> small_products() {
  constexpr Trans t = Trans::transpose;
  return {
      {.m = 36, .n = 20, .k = 70},
      {.m = 21, .n = 35, .k = 37, .batch = 2, .transa = t, .transb = t, .align = 4, .own = {1}},  // With a bias.
      {.type = Type::bf16, .m = 20, .n = 7, .k = 72, .align = 8},
      {.type = Type::f16, .m = 9, .n = 18, .k = 21, .transb = t, .align = 2},
      {.type = Type::f64, .m = 34, .n = 18, .k = 35, .transb = t, .uplo = Uplo::lower},
      {.type = Type::f64, .m = 17, .n = 33, .k = 66, .transa = t, .uplo = Uplo::upper, .align = 8},
      {.type = Type::c32, .m = 9, .n = 7, .k = 11, .transa = Trans::conjugate, .align = 8},
      {.m = 5, .n = 4, .k = 3, .batch = 9, .transb = t, .align = 4},
      {.type = Type::e4m3, .m = 9, .n = 7, .k = 21, .transa = t, .align = 1, .own = {2, 2, 2}},  // GELU and scales too.
      {.type = Type::i8, .m = 12, .n = 9, .k = 20, .align = 4},
      {.type = Type::i8, .m = 13, .n = 9, .k = 21, .transa = t, .transb = t, .align = 1},
      {.m = 20, .n = 12, .k = 18, .batch = 8, .is_variable = true},
      {.type = Type::f16,
       .m = 40,
       .n = 9,
       .k = 10,
       .batch = 8,
       .align = 2,
       .is_variable = true,
       .grouped = Dimension::m},
      {.op = ops::herk, .type = Type::c64, .n = 9, .k = 5, .uplo = Uplo::lower},
      {.op = ops::syrk, .n = 9, .k = 5, .uplo = Uplo::upper, .align = 4}};
}

inline std::vector<Problem> small_factors() {
  return {{.op = ops::potrf, .n = 70, .uplo = Uplo::lower},
          {.op = ops::potrf, .type = Type::f64, .n = 37, .batch = 2, .uplo = Uplo::upper, .align = 8},
          {.op = ops::potrf, .type = Type::c32, .n = 19, .uplo = Uplo::lower, .align = 8},
          {.op = ops::trsm, .m = 20, .n = 3, .uplo = Uplo::upper},
          {.op = ops::posv, .type = Type::c64, .n = 11, .k = 2, .uplo = Uplo::upper},
          {.op = ops::trsm,
           .type = Type::f64,
           .m = 11,
           .n = 37,
           .transa = Trans::transpose,
           .uplo = Uplo::lower,
           .align = 8,
           .side = Side::right},
          {.op = ops::posv, .n = 5, .k = 2, .batch = 11, .uplo = Uplo::upper, .align = 4},
          {.op = ops::potrs, .type = Type::f64, .n = 7, .k = 1, .batch = 5, .uplo = Uplo::lower, .align = 8},
          {.op = ops::potrf, .n = 6, .batch = 9, .uplo = Uplo::lower, .align = 8},
          {.op = ops::posv, .n = 19, .k = 2, .batch = 9, .uplo = Uplo::lower, .align = 4, .is_variable = true},
          {.op = ops::potri, .type = Type::c32, .n = 35, .uplo = Uplo::lower, .align = 8},
          {.op = ops::potrf_update, .n = 70, .k = 2, .uplo = Uplo::lower, .align = 8},
          {.op = ops::logdet, .n = 40, .batch = 2, .align = 4},
          {.op = ops::trtri, .n = 38, .uplo = Uplo::upper, .align = 8}};
}

}  // namespace tilefit::test
