// C = alpha op(A) op(B) + beta C with an epilogue, on all of C or on one triangle of it. A triangle's diagonal becomes
// real.
#pragma once

#include "kernels/core/scope.hpp"
#include "kernels/gemm/attributes.hpp"

namespace tilefit {

namespace ops {
extern const Operation syrk;
extern const Operation herk;
}  // namespace ops

// What all our GEMM variants take.
inline Scope gemm_scope(TypeSet types = real_types | narrow_types | byte_types) {
  return {ops::gemm, types, {"transa", "transb", "uplo", "bias", "activation", "scales", "out_type"}};
}

// For those that follow a schedule; see schedule.hpp.
inline Scope variable_gemm_scope(TypeSet types = real_types | narrow_types | byte_types) {
  return gemm_scope(types).and_also({"batching", "grouped"});
}

// Whether A and B are two matrices, or B is A again.
enum class Inputs { two, one };
std::vector<Case> product_cases(const Problem& gemm, Inputs inputs, Check check);

extern const Families gemm_families;

// For what is left of a product without alpha or k.
void only_scale_c(Request& request);

const Variant& gemm_by_reals();
const Variant& gemm_cooperative();
const Variant& gemm_lanes();
const Variant& gemm_plain();
const Variant& gemm_tiled();
const Variant& gemm_direct();
const Variant& gemm_streamed();
const Variant& gemm_packed();
const Variant& gemm_mma();
const Variant& gemm_wgmma();
const Variant& gemm_widened();
const Variant& syrk_by_gemm();
const Variant& herk_by_gemm();

// Only a variable batch has work without m or n: its info.
inline bool has_nothing_to_multiply(const Problem& p) { return std::min({p.m, p.n, p.k}) == 0; }

// Kernels treat A and B alike, as an outer index (A's row, B's column) against k. This says whether consecutive
// elements in memory follow k.
inline bool a_is_along_k(const Problem& problem) { return problem.transa != Trans::none; }
inline bool b_is_along_k(const Problem& problem) { return problem.transb == Trans::none; }

}  // namespace tilefit
