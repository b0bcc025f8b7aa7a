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
    const bool is_left_out =
        x.diagonal == (row == column ? CallOperand::Diagonal::without : CallOperand::Diagonal::alone);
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
    const Triangular on{TILEFIT_F64, TILEFIT_COLUMN_MAJOR, up_to(1) == 0 ? TILEFIT_LOWER : TILEFIT_UPPER, 1 + up_to(2)};
    const Size m = 1 + up_to(2);
    const Size n = 1 + up_to(2);
    const std::array<std::function<Call()>, 5> calls{
        [&] {
          return gemm_call(
              {on.type, on.layout, TILEFIT_NO_TRANS, TILEFIT_TRANS, m, n, 2, matrix(), matrix(), matrix(), on.batch});
        },
        [&] { return rank_update_call(Op::syrk, on, TILEFIT_NO_TRANS, m, n, matrix(), matrix()); },
        [&] {
          return trsm_call(on, TILEFIT_LEFT, TILEFIT_NO_TRANS, up_to(1) == 0 ? TILEFIT_UNIT : TILEFIT_NON_UNIT, m, n,
                           matrix(), matrix());
        },
        [&] { return posv_call(on, m, n, matrix(), matrix(), matrix()); },
        [&] { return logdet_call(on.type, m, matrix(), matrix(), on.batch); }};
    std::optional<Call> call;
    try {
      call = calls.at(round % calls.size())();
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
