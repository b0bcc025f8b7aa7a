#include "kernels/core/layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/core/element.hpp"
#include "kernels/core/operation.hpp"

namespace tilefit {

int packed_align(const Problem& problem) {
  Size align = max_align;
  for (const Shape& shape : operation_of(problem.op).shapes(problem)) {
    align = std::gcd(align, shape.rows % max_align * bytes_of(problem.type));
  }
  return static_cast<int>(align);
}

Layouts layouts_for(const Problem& problem) {
  const Size unit = std::max(1, problem.align / bytes_of(problem.type));
  const bool too_aligned = packed_align(problem) > problem.align;
  const auto lay_out = [&](const Shape& shape) {
    const Size ld = round_up(shape.rows, unit) + (too_aligned ? unit : 0);
    return Layout{shape.rows, shape.columns, ld, ld * shape.columns, problem.batch};
  };
  const auto [a, b, c] = operation_of(problem.op).shapes(problem);
  return {lay_out(a), lay_out(b), lay_out(c)};
}

double operand_bytes(const Problem& problem) {
  double elements = 0;
  for (const Shape& shape : operation_of(problem.op).shapes(problem)) {
    elements += static_cast<double>(shape.rows) * static_cast<double>(shape.columns);
  }
  return elements * static_cast<double>(problem.batch) * bytes_of(problem.type);
}

void require_sensible_sizes(const Problem& p) {
  require(p.op != Op::herk || p.transa != Trans::transpose, "herk takes the transposes N and C");
  constexpr Size most = Size{1} << 48;
  require(std::min({p.m, p.n, p.k, p.batch}) >= 0 && std::max({p.m, p.n, p.k, p.batch}) <= most &&
              operand_bytes(p) <= static_cast<double>(most),
          "the sizes are beyond any device's memory");
  require(operation_of(p.op).flops(p) > 0, "a size is 0, so there is nothing to compute");
}

int parse_align(std::string_view text, Type type) {
  const Size align = parse_integer(trim(text)).value_or(0);
  require(align >= bytes_of(type) && std::has_single_bit(static_cast<std::uint64_t>(align)),
          "align is '{}'; it counts bytes, and for {} must be a power of two from {}", printable(text), name_of(type),
          bytes_of(type));
  return static_cast<int>(std::min<Size>(align, max_align));
}

}  // namespace tilefit
