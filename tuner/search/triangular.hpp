// The little dense linear algebra that the surrogate needs.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tilefit::search {

// A lower triangle, packed by rows. It also stands for the symmetric matrix that has this lower half.
class Triangular {
 public:
  explicit Triangular(std::size_t order = 0) : order_(order), elements_(order * (order + 1) / 2) {}

  std::size_t order() const { return order_; }
  std::span<double> row(std::size_t index) { return {elements_.data() + index * (index + 1) / 2, index + 1}; }
  std::span<const double> row(std::size_t index) const {
    return {elements_.data() + index * (index + 1) / 2, index + 1};
  }

 private:
  std::size_t order_;
  std::vector<double> elements_;
};

// L with L L' = matrix, which must be positive definite.
Triangular factorize(Triangular matrix);

// x with L x = right. A short `right` uses the leading block of L.
std::vector<double> solve(const Triangular& factor, std::vector<double> right);

// x with L' x = right.
std::vector<double> solve_transposed(const Triangular& factor, std::vector<double> right);

// The inverse of L L'.
Triangular invert_factored(const Triangular& factor);

}  // namespace tilefit::search
