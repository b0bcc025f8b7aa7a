// A dense, well-conditioned triangular factor of any order, of which the host keeps only a periodic pattern.
#pragma once

#include "kernels/check/patterns.hpp"

namespace tilefit {

// Element (i, j), with i > j, is line j at place i mod `period`, times the signs of i and j. In a complex type
// it is also turned by i - j steps, which makes the matrix D L D^H for a unitary, diagonal D.
struct KnownFactor {
  KnownFactor(Size order, Random& random);

  // L L^T, which has the same form.
  KnownFactor product() const;
  // L x or L^T x, without the signs.
  std::vector<double> times(const std::vector<double>& x, Trans trans) const;
  // A unit diagonal stays poison.
  Fill fill(Type type, Uplo uplo, Diagonal stored = Diagonal::stored) const;
  // For the operand that the problem factors in place.
  OperandCase factorisation(const Problem& problem) const;

  Signs signs;
  double scale;          // Of the elements off the diagonal.
  int weight_power = 1;  // Each matrix is times this power of its weight.
  Size period;
  std::vector<double> lines;
  std::vector<double> diagonal;
};

}  // namespace tilefit
