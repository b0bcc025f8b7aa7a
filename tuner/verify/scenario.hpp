// Inputs of a problem's full size whose result the host knows.
//
// The operands are dense and look random, but repeat a small table, with prime periods and under random signs. So the
// host gets every element of the result from a small product in double precision, with no device code involved.
#pragma once

#include <cstring>
#include <numbers>
#include <vector>

#include "kernels/check/random.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/plan.hpp"

namespace tilefit {

struct Scenario {
  Buffer a;
  Buffer b;
  Buffer initial_a;  // What A holds before a call that overwrites it.
  Buffer initial;    // What the output holds before a call; poison if null.
  Buffer expected;   // Poison wherever the call must not write.
  Scalar alpha = 1;
  Scalar beta = 0;
  double factor = 1;       // The result is this many times `expected`.
  double least_scale = 1;  // Differences are relative to the expected value, or to this if it is larger.
  double unit = 0;         // The relative difference that counts as an error of 1; with 0, the result must be exact.
  bool has_info = false;
};

// For syrk and herk too. The first is for timing, and has random reals. `only_first` saves the others' memory.
std::vector<Scenario> gemm_scenarios(const Problem& problem, bool only_first, Device& device, Queue& queue);
Scenario cholesky_scenario(const Problem& problem, Device& device, Queue& queue);
Scenario solve_scenario(const Problem& problem, Device& device, Queue& queue);
Scenario logdet_scenario(const Problem& problem, Device& device, Queue& queue);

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

template <class T>
T with_sign(T value, float sign) {
  if constexpr (requires { value.bits; }) {
    value.bits ^= sign < 0 ? T::sign : 0;
    return value;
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

// The value times a sign, and in a complex type also turned by so many steps.
template <class T>
T with_phase(double value, float sign, Size steps) {
  if constexpr (ComplexElement<T>) return static_cast<T>(value * sign * unit_phase(steps));
  if constexpr (!ComplexElement<T>) return with_sign(static_cast<T>(value), sign);
}

// The rows of a column that belong to that part of a matrix, as first and end.
inline std::pair<Size, Size> rows_of(Uplo part, Size rows, Size column) {
  return {part == Uplo::lower ? column : 0, part == Uplo::upper ? std::min(rows, column + 1) : rows};
}

// Makes a batch from layouts_for on the device, a few megabytes at a time. `fill(column, j, matrix)` gets poison.
template <class T, class Fill>
Buffer generate(const Layout& layout, Device& device, Queue& queue, Fill fill) {
  constexpr Size element = sizeof(T);
  const Size columns = layout.columns * layout.batch;
  const Size chunk = std::min(columns, ceil_div(Size{2} << 20, layout.ld * element));
  Buffer buffer = device.allocate(columns * layout.ld * element);
  std::vector<T> staging(chunk * layout.ld);
  for (Size start = 0; start < columns; start += chunk) {
    const Size count = std::min(chunk, columns - start);
    std::memset(static_cast<void*>(staging.data()), poison_byte, staging.size() * element);
    for (Size i = 0; i < count; ++i)
      fill(&staging[i * layout.ld], (start + i) % layout.columns, (start + i) / layout.columns);
    queue.write(buffer.get(), start * layout.ld * element, staging.data(), count * layout.ld * element);
  }
  return buffer;
}

}  // namespace tilefit
