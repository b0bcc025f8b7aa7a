// A well-conditioned lower factor of small binary fractions, so that its products are exact in every type. In a
// complex type it is D L D^H, where D is diagonal and holds powers of i.
#pragma once

#include "kernels/check/host_matrix.hpp"
#include "kernels/check/random.hpp"

namespace tilefit {

class KnownFactor {
 public:
  KnownFactor(Type type, Size order, Random& random, Diagonal diagonal = Diagonal::stored);

  // Sets the triangle `uplo` of one matrix of each batch: the factor, less a unit diagonal; and L L^H.
  void store(Uplo uplo, Size matrix, HostMatrix& factors, HostMatrix& products) const;
  // Of D.
  Scalar phase(Size index) const { return phases_[index]; }
  // Without D.
  std::vector<double> times(const std::vector<double>& vector, Trans trans) const;

 private:
  Size order_;
  Diagonal diagonal_;
  std::vector<double> rows_;
  std::vector<Scalar> phases_;
};

}  // namespace tilefit
