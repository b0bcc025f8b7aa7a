// Operands that share memory.
#include <doctest/doctest.h>

#include <set>

#include "base/error.hpp"
#include "dispatch/api/overlap.hpp"
#include "kernels/check/random.hpp"

namespace tilefit::test {
namespace {

std::set<Size> bytes_used(const CallOperand& x) {
  std::set<Size> bytes;
  for (Size index = 0; index < x.layout.batch * x.layout.columns * x.layout.rows; ++index) {
    const Size row = index % x.layout.rows;
    const Size column = index / x.layout.rows % x.layout.columns;
    const bool is_left_out = x.diagonal == (row == column ? DiagonalUse::without : DiagonalUse::alone);
    if (!is_written(x.part, row, column) || is_left_out) continue;
    const Size first =
        x.address() + x.layout.index(row, column, index / x.layout.rows / x.layout.columns) * x.element_bytes;
    for (Size byte = 0; byte < x.element_bytes; ++byte) bytes.insert(first + byte);
  }
  return bytes;
}

bool shares_a_byte(const Call& call) {
  for (const CallOperand& output : call.operands) {
    for (const CallOperand& other : call.operands) {
      if (!output.is_written || &other == &output) continue;
      const std::set<Size> written = bytes_used(output);
      if (std::ranges::any_of(bytes_used(other), [&](Size byte) { return written.contains(byte); })) return true;
    }
  }
  return false;
}

TEST_CASE("operands overlap exactly where they have a byte in common") {
  Random random(3);
  const auto up_to = [&](int most) { return (random.integer(1000) + 1000) % (most + 1); };
  std::array<double, 1> memory{};
  std::array<int, 2> counts{};
  for (int round = 0; round < 20000; ++round) {
    const Size usual_ld = 3 + up_to(9);
    const Size usual_stride = up_to(1) == 0 ? up_to(5) : up_to(60);
    const auto matrix = [&] {
      return tilefit_matrix{TILEFIT_HOST_MEMORY, memory.data(), up_to(40), up_to(3) > 0 ? usual_ld : 3 + up_to(9),
                            up_to(3) > 0 ? usual_stride : up_to(60)};
    };
    Problem p = usual_problem(operations()[round % operations().size()], Type::f64);
    p.m = p.op->has_m ? 1 + up_to(2) : 0;
    p.n = 1 + up_to(2);
    p.k = p.op->has_k ? 1 + up_to(2) : 0;
    p.batch = 1 + up_to(2);
    for (const Attribute* attribute : p.op->attributes) {
      const int count = static_cast<int>(attribute->values.size());
      if (p.op->attribute(attribute->name) != nullptr)
        attribute->set(p, attribute->usual + up_to(count - 1 - attribute->usual));
    }
    BySlot<tilefit_matrix> matrices{};
    std::ranges::generate(matrices, matrix);
    std::optional<Call> call;
    try {
      call = call_of(p, false, matrices);
    } catch (const Error&) {
      continue;  // An output's own matrices overlap.
    }
    REQUIRE_MESSAGE(overwrites_an_input(*call) == shares_a_byte(*call), "in round ", round);
    ++counts.at(shares_a_byte(*call) ? 1 : 0);
  }
  CHECK(std::min(counts[0], counts[1]) > 2000);
}

}  // namespace
}  // namespace tilefit::test
