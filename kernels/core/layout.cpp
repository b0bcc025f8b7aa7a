#include "kernels/core/layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit {

int packed_align(const Problem& problem) {
  const BySlot<OperandShape> shapes = problem.op->shapes(problem);
  Size align = most_align(problem);
  for (const size_t i : {slot::a, slot::b, slot::c})
    align = std::gcd(align, size_of(shapes[i].rows, problem) % max_align * element_bytes(problem, i));
  return static_cast<int>(align);
}

BySlot<Layout> layouts_for(const Problem& problem) {
  const bool too_aligned = packed_align(problem) > problem.align;
  const BySlot<OperandShape> shapes = problem.op->shapes(problem);
  BySlot<Layout> layouts;
  for (size_t i = 0; i < slot_count; ++i) {
    const Size rows = size_of(shapes[i].rows, problem);
    const Size columns = size_of(shapes[i].columns, problem);
    const Size unit = std::max(1, problem.align / element_bytes(problem, i));
    const bool has_ld = problem.op->operands[i].kind == OperandSpec::Kind::matrix && shapes[i].rows != Dimension::none;
    const Size ld = has_ld ? round_up(rows, unit) + (too_aligned ? unit : 0) : rows;
    layouts[i] = adjoins(problem, shapes[i]) ? Layout{rows, columns, ld}
                                             : Layout{rows, columns, ld, ld * columns, problem.batch};
  }
  return layouts;
}

Operands block_of(const Problem& problem, Operands operands, const Corner& corner) {
  if ((corner.m | corner.n | corner.k | corner.matrix) == 0) return operands;
  const BySlot<OperandShape> shapes = problem.op->shapes(problem);
  const auto first = [&](Dimension dimension) {
    return std::array<Size, 5>{0, 0, corner.m, corner.n, corner.k}[static_cast<size_t>(dimension)];
  };
  for (size_t i = 0; i < slot_count; ++i)
    operands[i] = operands[i].from(first(shapes[i].rows), first(shapes[i].columns), corner.matrix);
  return operands;
}

double operand_bytes(const Problem& problem) {
  const BySlot<OperandShape> shapes = problem.op->shapes(problem);
  double bytes = 0;
  for (size_t i = 0; i < slot_count; ++i) {
    bytes += static_cast<double>(size_of(shapes[i].rows, problem)) *
             static_cast<double>(size_of(shapes[i].columns, problem)) * element_bytes(problem, i) *
             (adjoins(problem, shapes[i]) ? 1 : static_cast<double>(problem.batch));
  }
  return bytes;
}

void require_sensible_sizes(const Problem& p) {
  if (p.op->require_valid != nullptr) p.op->require_valid(p);
  constexpr Size most = Size{1} << 48;
  require(std::min({p.m, p.n, p.k, p.batch}) >= 0 && std::max({p.m, p.n, p.k, p.batch}) <= most &&
              operand_bytes(p) <= static_cast<double>(most),
          "the sizes are beyond any device's memory");
  require(p.op->flops(p) > 0, "a size is 0, so there is nothing to compute");
}

int parse_align(std::string_view text, Type type) {
  const Size align = parse_integer(trim(text)).value_or(0);
  require(align >= bytes_of(type) && std::has_single_bit(static_cast<std::uint64_t>(align)),
          "align is '{}'; it counts bytes, and for {} must be a power of two from {}", printable(text), name_of(type),
          bytes_of(type));
  return static_cast<int>(std::min<Size>(align, max_align));
}

}  // namespace tilefit
