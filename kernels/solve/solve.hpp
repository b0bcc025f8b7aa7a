// What a Cholesky factor is for: triangular solves, the solvers over them, and the log-determinant.
#pragma once

#include "kernels/core/scope.hpp"

namespace tilefit {

namespace ops {
// In these three, the right-hand sides are in C's slot, and the solution replaces them.
extern const Operation trsm;
extern const Operation potrs;
extern const Operation posv;
extern const Operation logdet;
}  // namespace ops

std::vector<Case> solve_cases(const Problem& p, Check check);

inline Scope trsm_scope() { return {ops::trsm, blas_types, {"transa", "uplo", "side", "diag"}}; }
// For potrs and posv.
inline Scope solver_scope(Op op) { return {op, blas_types, {"uplo", "side"}}; }

// One of the two triangular solves of a potrs or posv.
Problem substitution_in(const Problem& solver, bool forward);

const Variant& trsm_fused();
const Variant& trsm_pipeline();
const Variant& trsm_team();
const Variant& trsm_blocked();
const Variant& trsm_strips();
const Variant& trsm_vectors();
const Variant& potrs_by_trsm();
const Variant& potrs_lanes();
const Variant& potrs_team();
const Variant& posv_by_potrs();
const Variant& posv_lanes();
const Variant& posv_team();
const Variant& logdet_plain();

// Of A.
inline Size order_of(const Problem& p) { return p.op == ops::trsm && p.side == Side::left ? p.m : p.n; }
// The right-hand sides are C's columns, or its rows where A stands on the right.
inline Size count_of_sides(const Problem& p) { return p.op != ops::trsm ? p.k : p.side == Side::left ? p.n : p.m; }
// Whether trsm finds each side's first element first.
inline bool runs_forward(const Problem& p) {
  return ((p.uplo == Uplo::lower) == (p.transa == Trans::none)) == (p.side == Side::left);
}
}  // namespace tilefit
