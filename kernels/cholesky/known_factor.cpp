#include "kernels/cholesky/known_factor.hpp"

#include <numeric>

namespace tilefit {

KnownFactor::KnownFactor(Type type, Size order, Random& random, Diagonal diagonal)
    : order_(order), diagonal_(diagonal), rows_(order * order), phases_(order, 1) {
  for (Size i = 0; i < order; ++i) {
    for (Size j = 0; j < i; ++j) rows_[i * order + j] = random.integer(2) / 64.0;
    rows_[i * order + i] = diagonal == Diagonal::unit ? 1 : 3 + random.integer(1);
    if (is_complex(type)) phases_[i] = std::array<Scalar, 3>{{1, {0, 1}, {0, -1}}}[random.integer(1) + 1];
  }
}

void KnownFactor::store(Uplo uplo, Size matrix, HostMatrix& factors, HostMatrix& products) const {
  for (Size i = 0; i < order_; ++i) {
    const auto first = rows_.begin() + i * order_;
    for (Size j = 0; j <= i; ++j) {
      const auto [row, column] = uplo == Uplo::upper ? std::pair(j, i) : std::pair(i, j);
      const Scalar turn = phases_[row] * std::conj(phases_[column]);
      if (j < i || diagonal_ == Diagonal::stored) factors.set(row, column, matrix, turn * first[j]);
      products.set(row, column, matrix,
                   turn * std::inner_product(first, first + j + 1, rows_.begin() + j * order_, 0.0));
    }
  }
}

std::vector<double> KnownFactor::times(const std::vector<double>& vector, Trans trans) const {
  std::vector<double> product(order_);
  for (Size i = 0; i < order_; ++i) {
    for (Size j = 0; j <= i; ++j) {
      product[trans == Trans::none ? i : j] += rows_[i * order_ + j] * vector[trans == Trans::none ? j : i];
    }
  }
  return product;
}

}  // namespace tilefit
