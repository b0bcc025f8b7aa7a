// What the triangular solves share: unknowns are halved recursively down to one block, so that nearly all the work is
// in a few large products.
#pragma once

#include "kernels/core/variant.hpp"

namespace tilefit {

// A block on A's diagonal and its part of the right-hand sides, which are to be multiplied by alpha.
struct SolveBlock {
  Matrix a;
  Matrix c;
  Size size;
  Scalar alpha;
};

// Every case as a lower triangle M that is solved forward: M(i, j) lies i * `down` + j * `across` from `a`, and a
// side's unknowns lie `along` apart. Those three steps may be negative.
struct ForwardBlock {
  ForwardBlock(const Problem& trsm, const SolveBlock& block);

  Matrix a;
  Size down;
  Size across;
  Matrix c;
  Size along;
  Size apart;  // From one side to the next.
};

// Whether an equation's coefficients lie in a row of A, and not in a column.
inline bool equations_are_rows(const Problem& trsm) {
  return (trsm.side == Side::left) == (trsm.transa == Trans::none);
}

// The largest of the products.
Child typical_update(const Problem& trsm);

// That, and those of the next two halvings, which a GPU needs smaller tiles for.
std::vector<Child> typical_updates_by_level(const Problem& trsm);

// `block` is a multiple of 8. A level without a choice of its own has the one above it.
std::unique_ptr<Plan> plan_by_halves(const Problem& trsm, Size block, const Choice& choice, BuildContext context,
                                     std::function<void(Queue&, const SolveBlock&)> solve_block);

}  // namespace tilefit
