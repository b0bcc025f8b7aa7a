// What the operations make their cases of.
//
// The operands are dense and look random, but repeat a small table, with prime periods and under random signs. So the
// host gets every element of the result from a small product in double precision, with no device code involved.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/check/case.hpp"
#include "kernels/check/random.hpp"

namespace tilefit {

// A sign for each row or column of each matrix.
class Signs {
 public:
  explicit Signs(Random& random) : signs_(period) {
    for (float& sign : signs_) sign = random.real() < 0 ? -1 : 1;
  }
  float operator()(Size index, Size matrix) const { return signs_[static_cast<size_t>(index + 7 * matrix) % period]; }

 private:
  static constexpr size_t period = 1021;
  std::vector<float> signs_;
};

// Signs cancel on a triangle's diagonal, so the matrices of a batch also differ by these exact factors.
inline float weight_of(Size matrix, int power = 1) { return std::ldexp(1.0F, -power * static_cast<int>(matrix % 3)); }

template <class T>
T with_sign(T value, float sign) {
  if constexpr (requires { value.bits; }) {
    value.bits ^= sign < 0 ? T::sign : 0;
    return value;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(sign < 0 ? -value : value);
  } else {
    return value * static_cast<decltype(std::real(value))>(sign);
  }
}

// So many of these make a whole turn.
constexpr Size phases = 23;

inline Scalar unit_phase(Size steps) {
  static const auto table = [] {
    std::array<Scalar, phases> values;
    for (Size i = 0; i < phases; ++i)
      values[i] = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(i) / phases);
    return values;
  }();
  return table[(steps % phases + phases) % phases];
}

// The value times a sign, which may carry a weight, and in a complex type also turned by so many steps.
template <class T>
T with_phase(double value, float sign, Size steps) {
  if constexpr (ComplexElement<T>) return static_cast<T>(value * sign * unit_phase(steps));
  if constexpr (!ComplexElement<T>) return with_sign(static_cast<T>(value), sign);
}

// The rows of a column that belong to that part of a matrix, as first and end.
inline std::pair<Size, Size> rows_of(Uplo part, Size rows, Size column) {
  return {part == Uplo::lower ? column : 0, part == Uplo::upper ? std::min(rows, column + 1) : rows};
}

// From a function whose column may have any element type.
template <class AnyFill>
Fill fill_in(Type type, AnyFill fill) {
  return with_element(type, [&]<class T>(T) -> Fill {
    return [fill = std::move(fill)](void* column, Size j, Size matrix) { fill(static_cast<T*>(column), j, matrix); };
  });
}

// The same matrices, but for one element of the diagonal of the batch's last.
inline Fill with_pivot(const Fill& fill, const Problem& p, Size index, double value) {
  return fill_in(p.type, [=, last = p.batch - 1]<class T>(T* column, Size j, Size matrix) {
    fill(column, j, matrix);
    if (matrix == last && j == index) column[j] = element_from<T>(value);
  });
}

// For the results of a well-conditioned triangular problem of that order, which lie within a few roundings.
inline double rounding_unit(Type type, Size order) {
  return epsilon_of(type) * std::sqrt(static_cast<double>(order + 16));
}

}  // namespace tilefit
