// The arrays that an operation reads and writes. Argument checks, transfers and known-answer checks loop over these.
#pragma once

#include "kernels/core/problem.hpp"

namespace tilefit {

// An operand's place in every array of them.
namespace slot {
constexpr size_t a = 0;
constexpr size_t b = 1;
constexpr size_t c = 2;  // The result. These three are the matrices that a problem's alignment speaks of.
constexpr size_t info = 3;
constexpr size_t own = 4;    // Three that an operation alone has.
constexpr size_t sizes = 7;  // Each matrix's m, n and k, in a variable batch.
}  // namespace slot

constexpr size_t slot_count = 10;

template <class T>
using BySlot = std::array<T, slot_count>;

enum class Access {
  read,
  write,
  update,      // Both.
  accumulate,  // Written; and read, unless beta is 0.
};

struct OperandSpec {
  enum class Kind {
    matrix,
    vector,   // Consecutive elements. It has a stride, and no ld.
    results,  // One element for each matrix of the batch, side by side.
    info,     // The same, as 32-bit integers.
    sizes,    // Those too.
  };

  std::string_view name;   // In a plan's bindings. Empty for a slot that the operation does not use.
  std::string_view label;  // For messages: "gemm: A".
  Access access = Access::read;
  Kind kind = Kind::matrix;

  bool is_written() const { return access != Access::read; }
  bool has_integers() const { return kind == Kind::info || kind == Kind::sizes; }
  bool is_one_per_matrix() const { return kind == Kind::results || has_integers(); }
};

enum class DiagonalUse { with, without, alone };

// As an operand is stored, in the problem's sizes; and what is used of it.
struct OperandShape {
  Dimension rows = Dimension::none;
  Dimension columns = Dimension::none;
  Uplo part = Uplo::full;
  DiagonalUse diagonal = DiagonalUse::with;

  bool has(Dimension dimension) const { return rows == dimension || columns == dimension; }
};

constexpr OperandShape one_per_matrix{Dimension::one, Dimension::one};

inline Size size_of(Dimension dimension, const Problem& p) {
  return std::array<Size, 5>{0, 1, p.m, p.n, p.k}[static_cast<size_t>(dimension)];
}

}  // namespace tilefit
