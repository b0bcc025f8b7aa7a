#include "tuner/search/triangular.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tilefit::search {
namespace {

// Rounding may push a pivot of a barely definite matrix below zero.
constexpr double smallest_pivot = 1e-9;

// Four partial sums, so that the additions need not wait for each other.
double dot(const double* left, const double* right, std::size_t count) {
  std::array<double, 4> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= count; i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += left[i + lane] * right[i + lane];
  }
  for (; i < count; ++i) sums[0] += left[i] * right[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace

Triangular factorize(Triangular matrix) {
  for (std::size_t i = 0; i < matrix.order(); ++i) {
    const auto row = matrix.row(i);
    for (std::size_t j = 0; j < i; ++j) row[j] = (row[j] - dot(row.data(), matrix.row(j).data(), j)) / matrix.row(j)[j];
    row[i] = std::sqrt(std::max(row[i] - dot(row.data(), row.data(), i), smallest_pivot));
  }
  return matrix;
}

std::vector<double> solve(const Triangular& factor, std::vector<double> right) {
  for (std::size_t i = 0; i < right.size(); ++i) {
    right[i] = (right[i] - dot(factor.row(i).data(), right.data(), i)) / factor.row(i)[i];
  }
  return right;
}

std::vector<double> solve_transposed(const Triangular& factor, std::vector<double> right) {
  for (std::size_t i = right.size(); i-- > 0;) {
    const auto row = factor.row(i);
    right[i] /= row[i];
    for (std::size_t j = 0; j < i; ++j) right[j] -= row[j] * right[i];
  }
  return right;
}

Triangular invert_factored(const Triangular& factor) {
  const std::size_t order = factor.order();
  // The columns of the inverse of L, each contiguous and zero above the diagonal.
  std::vector<double> columns(order * order);
  const auto at = [&](std::size_t row, std::size_t column) { return &columns[column * order + row]; };
  for (std::size_t i = 0; i < order; ++i) {
    const auto row = factor.row(i);
    for (std::size_t j = 0; j < i; ++j) *at(i, j) = -dot(&row[j], at(j, j), i - j) / row[i];
    *at(i, i) = 1 / row[i];
  }
  Triangular inverse(order);
  for (std::size_t i = 0; i < order; ++i) {
    for (std::size_t j = 0; j <= i; ++j) inverse.row(i)[j] = dot(at(i, i), at(i, j), order - i);
  }
  return inverse;
}

}  // namespace tilefit::search
