#include "dispatch/api/overlap.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tilefit {
namespace {

// An operand's bytes. All counts are in bytes, but those of columns and matrices.
struct Region {
  explicit Region(const CallOperand& x)
      : element(x.element_bytes),
        first(x.place.byte + x.given.offset * element),
        height(x.layout.rows * element),
        columns(x.layout.columns),
        ld(x.layout.ld * element),
        matrices(x.layout.stride == 0 ? 1 : x.layout.batch),
        stride(x.layout.stride * element),
        part(x.part),
        diagonal(x.diagonal) {}

  Size matrix_bytes() const { return (columns - 1) * ld + height; }

  // Where the used part of a column begins and ends.
  std::pair<Size, Size> run(Size column, Size matrix) const {
    const Size top = first + column * ld + matrix * stride;
    const Size on_diagonal = top + column * element;
    if (diagonal == DiagonalUse::alone) return {on_diagonal, on_diagonal + element};
    const Size skipped = diagonal == DiagonalUse::without ? element : 0;
    return {part == Uplo::lower ? on_diagonal + skipped : top,
            part == Uplo::upper ? on_diagonal + element - skipped : top + height};
  }

  Size element, first, height, columns, ld, matrices, stride;
  Uplo part;
  DiagonalUse diagonal;
};

// Of `count` spans of `length` that lie `step` apart from 0 on: the first that meets [begin, end), and one past the
// last.
std::pair<Size, Size> spans_meeting(Size begin, Size end, Size length, Size step, Size count) {
  if (count == 1) return {0, begin < length && end > 0 ? 1 : 0};
  return {begin < length ? 0 : (begin - length) / step + 1, end <= 0 ? 0 : std::min(count, ceil_div(end, step))};
}

// An output's matrices follow each other, or lie above each other within a column. So few runs are near any one place.
bool meets(const Region& output, Size begin, Size end) {
  const bool by_matrix = output.matrices == 1 || output.stride >= output.matrix_bytes();
  const auto [outer_step, outer_count] =
      by_matrix ? std::pair(output.stride, output.matrices) : std::pair(output.ld, output.columns);
  const auto [inner_step, inner_count] =
      by_matrix ? std::pair(output.ld, output.columns) : std::pair(output.stride, output.matrices);
  const auto [first_outer, end_outer] =
      spans_meeting(begin - output.first, end - output.first, (inner_count - 1) * inner_step + output.height,
                    outer_step, outer_count);
  for (Size outer = first_outer; outer < end_outer; ++outer) {
    const Size base = output.first + outer * outer_step;
    const auto [first_inner, end_inner] =
        spans_meeting(begin - base, end - base, output.height, inner_step, inner_count);
    for (Size inner = first_inner; inner < end_inner; ++inner) {
      const auto [top, bottom] = by_matrix ? output.run(inner, outer) : output.run(outer, inner);
      if (top < end && begin < bottom) return true;
    }
  }
  return false;
}

// The usual case, in constant time: rectangles of one matrix, whose rows may wrap into the next column.
bool are_separate_blocks(const Region& x, const Region& y) {
  const auto [low, high] = x.first <= y.first ? std::pair(&x, &y) : std::pair(&y, &x);
  const Size apart = high->first - low->first;
  if (x.matrices > 1 || y.matrices > 1) {
    if (x.stride != y.stride || std::max(low->matrix_bytes(), apart + high->matrix_bytes()) > x.stride) return false;
  }
  if (apart >= low->matrix_bytes()) return true;
  return x.ld == y.ld && apart % x.ld >= low->height && apart % x.ld + high->height <= x.ld;
}

bool overlap(const CallOperand& output, const CallOperand& other) {
  if (output.given.memory == nullptr || other.given.memory == nullptr || !output.is_used() || !other.is_used())
    return false;
  if (output.is_pointer_array || other.is_pointer_array) return false;  // Their places are on the device.
  const auto starts_after = [](const CallOperand& x, const CallOperand& y) {
    return x.place.byte + x.given.offset * x.element_bytes >= y.place.byte + y.bytes_needed();
  };
  if (starts_after(output, other) || starts_after(other, output)) return false;
  const Region written(output);
  const Region used(other);
  if (are_separate_blocks(written, used)) return false;
  for (Size matrix = 0; matrix < used.matrices; ++matrix) {
    for (Size column = 0; column < used.columns; ++column) {
      const auto [begin, end] = used.run(column, matrix);
      if (begin < end && meets(written, begin, end)) return true;
    }
  }
  return false;
}

std::pair<const CallOperand*, const CallOperand*> first_overlap(const Call& call) {
  for (const CallOperand& output : call.operands) {
    if (!output.is_written) continue;
    for (const CallOperand& other : call.operands) {
      if (other.place.buffer == output.place.buffer && &other != &output && overlap(output, other))
        return {&output, &other};
    }
  }
  return {};
}

}  // namespace

bool overwrites_an_input(const Call& call) { return first_overlap(call).first != nullptr; }

void require_no_overlap(const Call& call) {
  const auto [output, other] = first_overlap(call);
  if (output != nullptr)
    fail(Fault::invalid_argument, "{} is written, and has elements in common with {}", output->name, other->name);
}

}  // namespace tilefit
