// Inputs whose result the host knows. An operation gives them column by column, so that they serve at any size: the
// library checks a small problem on them, and the tuner the whole one.
#pragma once

#include <functional>

#include "kernels/core/layout.hpp"

namespace tilefit {

enum class Check {
  timing,     // The first case alone. It has random reals.
  full_size,  // Few, as each takes the memory of the operands.
  small,      // The corners too.
};

// Writes a column of a matrix of the batch. It starts as poison, and what is left so must not be used or written.
using Fill = std::function<void(void* column, Size j, Size matrix)>;

// The largest error that passes.
constexpr double error_limit = 4;

struct OperandCase {
  Fill before;  // Null for poison.
  Fill after;   // Of an output; null if it is meaningless.
  bool starts_as_after = false;
  double factor = 1;       // The result is this many times `after`.
  double least_scale = 1;  // Differences are relative to the expected value, or to this if it is larger.
  double unit = 0;         // The relative difference that counts as an error of 1; with 0, the result must be exact.
};

struct Case {
  BySlot<OperandCase> operands;
  Scalar alpha = 1;
  Scalar beta = 0;
};

// Those of a variable batch, from the operation's own for each of its sizes.
std::vector<Case> variable_cases(const Problem& problem, Check check);

// `last` for the last matrix, and 0 for the others.
inline OperandCase info_case(const Problem& problem, Size last = 0) {
  return {.after = [last, batch = problem.batch](void* info, Size /*j*/, Size matrix) {
    *static_cast<std::int32_t*>(info) = matrix == batch - 1 ? static_cast<std::int32_t>(last) : 0;
  }};
}

// `found` has one value for each matrix.
inline Mistake mistake_in_info(const OperandCase& expected, std::span<const std::int32_t> found) {
  for (Size matrix = 0; matrix < std::ssize(found); ++matrix) {
    std::int32_t right = 0;
    expected.after(&right, 0, matrix);
    if (found[matrix] != right) return fmt::format("info is {}, not {}", found[matrix], right);
  }
  return std::nullopt;
}

}  // namespace tilefit
