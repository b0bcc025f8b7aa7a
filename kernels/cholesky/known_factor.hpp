// A well-conditioned lower factor of small binary fractions, so that its products are exact in every type.
#pragma once

#include "kernels/host_matrix.hpp"
#include "kernels/random.hpp"

namespace tilefit {

class KnownFactor {
 public:
  KnownFactor(Size order, Random& random, Diagonal diagonal = Diagonal::stored);

  // Sets the triangle `uplo` of one matrix of each batch: the factor, less a unit diagonal; and L L^T.
  void store(Uplo uplo, Size matrix, HostMatrix& factors, HostMatrix& products) const;
  std::vector<double> times(const std::vector<double>& vector, Trans trans) const;

 private:
  Size order_;
  Diagonal diagonal_;
  std::vector<double> rows_;
};

}  // namespace tilefit
