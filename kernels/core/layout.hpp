// Where a problem's operands lie in memory.
#pragma once

#include <array>
#include <string_view>

#include "kernels/core/operation.hpp"

namespace tilefit {

// A batch of column-major matrices. Counts are in elements.
struct Layout {
  Size rows = 0;
  Size columns = 0;
  Size ld = 0;
  Size stride = 0;
  Size batch = 1;

  // From the first element to the last.
  Size extent() const {
    return rows == 0 || columns == 0 || batch == 0 ? 0 : index(rows - 1, columns - 1, batch - 1) + 1;
  }
  Size index(Size row, Size column, Size matrix) const { return row + column * ld + matrix * stride; }
};

// The alignment that the operands have when they are tightly packed.
int packed_align(const Problem& problem);

// The tightest layouts that have exactly the problem's alignment.
BySlot<Layout> layouts_for(const Problem& problem);

// Where a block of a problem begins.
struct Corner {
  Size m = 0;
  Size n = 0;
  Size k = 0;
  Size matrix = 0;
};

// Its operands from there on.
Operands block_of(const Problem& problem, Operands operands, const Corner& corner);

// The bytes of all operands in those layouts. A double, as the sizes may come from a user.
double operand_bytes(const Problem& problem);

// For a problem from a file or a user: throws unless it has work to do, and sizes that no count overflows with.
void require_sensible_sizes(const Problem& problem);

int parse_align(std::string_view text, Type type);

inline bool is_written(Uplo uplo, Size row, Size column) {
  return uplo == Uplo::full || (uplo == Uplo::lower ? row >= column : row <= column);
}

}  // namespace tilefit
