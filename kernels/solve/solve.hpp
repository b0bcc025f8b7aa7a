// What a Cholesky factor is for: triangular solves, the solvers over them, and the log-determinant.
#pragma once

#include "kernels/core/operation.hpp"
#include "kernels/core/variant.hpp"

namespace tilefit {

// For trsm, potrs and posv. The right-hand sides are C, and the solution replaces them.
const Operation& solve_operation();
const Operation& logdet_operation();

const Variant& trsm_blocked();
const Variant& potrs_by_trsm();
const Variant& posv_by_potrs();
const Variant& logdet_plain();

// Of A.
inline Size order_of(const Problem& p) { return p.op == Op::trsm && p.side == Side::left ? p.m : p.n; }
// The right-hand sides are C's columns, or its rows where A stands on the right.
inline Size count_of_sides(const Problem& p) { return p.op != Op::trsm ? p.k : p.side == Side::left ? p.n : p.m; }
// Whether trsm finds each side's first element first.
inline bool runs_forward(const Problem& p) {
  return ((p.uplo == Uplo::lower) == (p.transa == Trans::none)) == (p.side == Side::left);
}
// Where A is D M D^H, with a real M and a unitary, diagonal D: a real system's sides and solutions serve A's when they
// are multiplied by D, or else by its conjugate.
inline bool takes_conjugate_phases(const Problem& p) {
  return (p.side == Side::right) != (p.transa == Trans::transpose);
}

}  // namespace tilefit
