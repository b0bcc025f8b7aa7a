// C = alpha op(A) op(B) + beta C, on all of C or on one triangle of it. A triangle's diagonal becomes real.
#pragma once

#include "kernels/core/operation.hpp"
#include "kernels/core/variant.hpp"

namespace tilefit {

const Operation& gemm_operation();
// For herk too.
const Operation& syrk_operation();

Problem product_of_syrk(const Problem& syrk);

// Whether A and B are two matrices, or B is A again.
enum class Inputs { two, one };
// GEMM's check of a known answer.
Mistake check_product(const Plan& plan, const Problem& p, Inputs inputs, Device& device, Queue& queue);

const Variant& gemm_by_reals();
const Variant& gemm_plain();
const Variant& gemm_tiled();
const Variant& gemm_direct();
const Variant& gemm_packed();
const Variant& gemm_mma();
const Variant& gemm_wgmma();
const Variant& syrk_by_gemm();
const Variant& herk_by_gemm();

// Kernels treat A and B alike, as an outer index (A's row, B's column) against k. This says whether consecutive
// elements in memory follow k.
inline bool a_is_along_k(const Problem& problem) { return problem.transa != Trans::none; }
inline bool b_is_along_k(const Problem& problem) { return problem.transb == Trans::none; }

inline Matrix operand_from(const Matrix& operand, bool along_k, Size outer, Size k, Size matrix = 0) {
  return along_k ? operand.from(k, outer, matrix) : operand.from(outer, k, matrix);
}

}  // namespace tilefit
