// Variable batches. Each matrix has its own sizes, which only the device knows, and the problem holds their bounds.
//
// Usually the matrices lie at strides, each in the corner of its bounds. In a grouped batch one size varies, and the
// problem holds its total: an operand that has this size is one matrix, of which each product takes the next rows or
// columns.
#pragma once

#include <vector>

#include "kernels/core/operand.hpp"

namespace tilefit {

// The info of a matrix whose size is negative or beyond its bound. Nothing else of it is touched.
constexpr int bad_size_info = -2;

constexpr std::array all_sizes{Dimension::m, Dimension::n, Dimension::k};
using Sizes = std::array<Size, all_sizes.size()>;
constexpr size_t index_of(Dimension size) { return static_cast<size_t>(size) - static_cast<size_t>(Dimension::m); }
constexpr size_t slot_of_sizes(Dimension size) { return slot::sizes + index_of(size); }

// All of a product's sizes may, and the order of a factor.
bool varies(const Problem& problem, Dimension size);

inline bool adjoins(const Problem& problem, const OperandShape& shape) {
  return problem.grouped != Dimension::none && shape.has(problem.grouped);
}

// Adds what a variable batch has: its sizes and its info.
BySlot<OperandShape> with_own_sizes(const Problem& problem, BySlot<OperandShape> shapes);

// A group that begins within a column is aligned no better than an element.
int most_align(const Problem& problem);

// The strided batch of such matrices.
Problem with_sizes(Problem problem, const Sizes& sizes);

// The same batch, with sizes that kernels can be chosen by: a group's instead of the total.
Problem typical_of(Problem problem);

// The sizes on which a problem is tuned and measured. Matrix i has entry i modulo their number. Groups share their
// total as 1/rank, as the experts of a mixture share tokens; other sizes are spread evenly from 1 to their bounds.
std::vector<Sizes> assumed_sizes(const Problem& problem);

// A count of operations or bytes, over the matrices of those sizes.
double summed_over_batch(const Problem& problem, double (*count)(const Problem&));

// The least batch in which the checks have empty matrices and bad sizes.
constexpr Size checked_batch = 8;

// For `ragged`.
inline Size ragged_batch(const Problem& problem) {
  return problem.is_variable ? checked_batch : std::min<Size>(problem.batch, 2);
}

}  // namespace tilefit
