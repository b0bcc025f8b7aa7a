#include "tests/support/gemm_case.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "dispatch/api/call.hpp"

namespace tilefit::test {

namespace {

std::string describe(const GemmCase& gemm) {
  return fmt::format("{}x{}x{} transa {} transb {} row-major {}", gemm.m, gemm.n, gemm.k, gemm.transa, gemm.transb,
                     gemm.row_major);
}

}  // namespace

Values all(double value) {
  return [value](Size, Size, Size) { return value; };
}

Values small_integers(int seed) {
  return [seed](Size row, Size column, Size matrix) {
    const auto mixed =
        static_cast<std::uint64_t>(row * 7919 + column * 104729 + matrix * 1299709 + seed) * 0x9e3779b97f4a7c15U;
    return static_cast<double>(((mixed ^ mixed >> 29U) * 0xbf58476d1ce4e5b9U >> 40U) % 7) - 3;
  };
}

Values up_and_down() {
  return [](Size, Size p, Size) { return p == 0 ? 0x1p-6 : p <= 2000 ? 64 : p <= 4000 ? -64 : 0; };
}

GemmCall::GemmCall(const GemmCase& gemm, const Rig* rig) : case_(gemm), rig_(rig) {
  const auto add = [&](Size rows, Size columns, bool turned, Size batch, Size offset, const Values& values) {
    const Size length = turned ? columns : rows;
    const Size lines = turned ? rows : columns;
    const Size ld = std::max<Size>(1, length + gemm.padding);
    Layout layout{length, lines, ld, batch > 1 ? ld * lines + gemm.padding : 0, batch};
    if (gemm.interleaved && batch > 1) layout = {length, lines, ld * batch, ld, batch};
    HostMatrix& matrix = matrices_.emplace_back(gemm.type, layout, offset, 0);
    matrix.for_each(Uplo::full, [&](Size i, Size j, Size index) {
      if (const double value = turned ? values(j, i, index) : values(i, j, index); !std::isnan(value))
        matrix.set(i, j, index, value);
    });
  };
  add(gemm.m, gemm.k, gemm.transa != gemm.row_major, gemm.batch, gemm.offsets[0], gemm.a);
  add(gemm.k, gemm.n, gemm.transb != gemm.row_major, gemm.shares_b ? 1 : gemm.batch, gemm.offsets[1], gemm.b);
  add(gemm.m, gemm.n, gemm.row_major, gemm.batch, gemm.offsets[2], gemm.c);
  add(gemm.m, gemm.n, gemm.row_major, gemm.batch, gemm.offsets[2], [&](Size i, Size j, Size index) {
    double sum = 0;
    for (Size p = 0; p < gemm.k && gemm.alpha != 0; ++p)
      sum += gemm.a(i, p, index) * gemm.b(p, j, gemm.shares_b ? 0 : index);
    return gemm.repeats * gemm.alpha * sum + (gemm.beta != 0 ? gemm.beta * gemm.c(i, j, index) : 0);
  });
  upload();
}

void GemmCall::upload() {
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Layout& layout = matrices_[i].layout();
    operands_[i] = rig_ != nullptr ? rig_->given(matrices_[i].upload(rig_->device(), rig_->queue()))
                                   : tilefit_matrix{TILEFIT_HOST_MEMORY, matrices_[i].data(), case_.offsets[i],
                                                    layout.ld, layout.stride};
  }
}

void GemmCall::prepare(const Handle& handle) const {
  const GemmCase& g = case_;
  REQUIRE(tilefit_prepare_gemm(handle.get(), public_type(g.type),
                               g.row_major ? TILEFIT_ROW_MAJOR : TILEFIT_COLUMN_MAJOR,
                               g.transa ? TILEFIT_TRANS : TILEFIT_NO_TRANS, g.transb ? TILEFIT_TRANS : TILEFIT_NO_TRANS,
                               g.m, g.n, g.k, operands_[0], operands_[1], operands_[2], g.batch) == TILEFIT_SUCCESS);
}

tilefit_status GemmCall::enqueue(tilefit_handle handle, const tilefit_events* events) {
  const GemmCase& g = case_;
  return tilefit_gemm(handle, public_type(g.type), g.row_major ? TILEFIT_ROW_MAJOR : TILEFIT_COLUMN_MAJOR,
                      g.transa ? TILEFIT_TRANS : TILEFIT_NO_TRANS, g.transb ? TILEFIT_CONJ_TRANS : TILEFIT_NO_TRANS,
                      g.m, g.n, g.k, scalar_argument(g.type, g.alpha).data(), operands_[0], operands_[1],
                      scalar_argument(g.type, g.beta).data(), operands_[2], g.batch, events);
}

std::string GemmCall::mistake() {
  if (rig_ != nullptr) matrices_[2].download(rig_->queue());
  return matrices_[2].compare(matrices_[3], 0).value_or("");
}

void check_gemm(const Rig* rig, tilefit_handle handle, const GemmCase& gemm) {
  INFO(describe(gemm));
  GemmCall call(gemm, rig);
  REQUIRE_MESSAGE(call.enqueue(handle) == TILEFIT_SUCCESS, std::string(tilefit_last_error()));
  REQUIRE(call.mistake() == "");
}

void check_gemms(const Rig& rig, const Handle& handle, const std::vector<GemmCase>& cases) {
  std::vector<GemmCall> calls;
  calls.reserve(cases.size());
  std::vector<std::uint8_t> bytes;
  for (const GemmCase& gemm : cases) {
    GemmCall& call = calls.emplace_back(gemm, nullptr);
    for (size_t i = 0; i < call.operands_.size(); ++i) {
      const Size first = std::ssize(bytes);
      bytes.resize(first + round_up(call.matrices_[i].bytes(), max_align) + max_align, poison_byte);
      std::memcpy(&bytes[first], call.matrices_[i].data(), call.matrices_[i].bytes());
      call.operands_[i].offset += first / bytes_of(gemm.type);
    }
  }
  const Buffer buffer = rig.device().allocate(std::ssize(bytes));
  rig.queue().write(buffer.get(), 0, bytes.data(), std::ssize(bytes));
  for (GemmCall& call : calls) {
    for (tilefit_matrix& operand : call.operands_)
      operand = rig.given({buffer.get(), operand.offset, operand.ld, operand.stride});
    REQUIRE_MESSAGE(call.enqueue(handle) == TILEFIT_SUCCESS, std::string(tilefit_last_error()));
  }
  rig.queue().read(bytes.data(), buffer.get(), 0, std::ssize(bytes));
  for (GemmCall& call : calls) {
    const GemmCase& gemm = call.case_;
    INFO(describe(gemm));
    HostMatrix& c = call.matrices_[2];
    const std::uint8_t* result = &bytes[(call.operands_[2].offset - gemm.offsets[2]) * bytes_of(gemm.type)];
    std::memcpy(c.data(), result, c.bytes());
    REQUIRE(call.mistake() == "");
    REQUIRE(std::count(result + c.bytes(), result + c.bytes() + max_align, poison_byte) == max_align);
  }
}

}  // namespace tilefit::test
