// potrs and posv, from the operations beneath them.
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/core/composite.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

Problem factorisation(const Problem& p) {
  return {
      .op = ops::potrf, .type = p.type, .math = p.math, .n = p.n, .batch = p.batch, .uplo = p.uplo, .align = p.align};
}

Problem with_factor(const Problem& p) {
  Problem potrs = p;
  potrs.op = ops::potrs;
  return potrs;
}

Operands factor_and_sides(const Operands& x) { return {.a = x.a, .c = x.c}; }

}  // namespace

Problem substitution_in(const Problem& solver, bool forward) {
  const bool left = solver.side == Side::left;
  Problem trsm{ops::trsm, solver.type, Math::native, left ? solver.n : solver.k, left ? solver.k : solver.n,
               0,         solver.batch};
  trsm.uplo = solver.uplo;
  trsm.align = solver.align;
  trsm.side = solver.side;
  if (runs_forward(trsm) != forward) trsm.transa = adjoint_in(solver.type);
  return trsm;
}

const Variant& potrs_by_trsm() {
  static const Composite variant(
      "potrs_by_trsm", solver_scope(ops::potrs),
      {{"forward", [](const Problem& p) { return substitution_in(p, true); }, factor_and_sides},
       {"backward", [](const Problem& p) { return substitution_in(p, false); }, factor_and_sides}});
  return variant;
}

const Variant& posv_by_potrs() {
  static const Composite variant(
      "posv_by_potrs", solver_scope(ops::posv),
      {{"factor", factorisation, [](const Operands& x) { return Operands{.c = x.a, .info = x.info}; }},
       {"solve", with_factor, factor_and_sides}});
  return variant;
}

}  // namespace tilefit
