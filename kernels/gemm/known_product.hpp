// Operands whose product is known, at any size.
#pragma once

#include "kernels/check/case.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit {

using Elements = std::function<Scalar(Size i, Size j, Size matrix)>;

// What becomes of an element of the product. It must be the same for rows that are `row_period` apart.
using Finish = std::function<Scalar(Scalar sum, Size i, Size j, Size matrix)>;
constexpr Size row_period = 29;

struct KnownProduct {
  Fill a;
  Fill b;
  // These two are in the type of C, and quick, for the largest problems.
  Fill product;
  std::function<Fill(Finish)> finished;
  Elements product_at;
};

// Of small integers; or else of values that have all their type's digits, within 1 unless they are integers.
KnownProduct known_product(const Problem& gemm, Inputs inputs, bool small_integers);

}  // namespace tilefit
