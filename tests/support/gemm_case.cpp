#include "tests/support/gemm_case.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "dispatch/call.hpp"

namespace tilefit::test {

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

GemmCall::GemmCall(const GemmCase& gemm, const Rig* rig) : case_(gemm), rig_(rig) {
  const auto add = [&](Size rows, Size columns, bool turned, Size batch, Size offset, const Values& values) {
    const Size length = turned ? columns : rows;
    const Size lines = turned ? rows : columns;
    const Size ld = std::max<Size>(1, length + gemm.padding);
    HostMatrix& matrix = matrices_.emplace_back(
        gemm.type, Layout{length, lines, ld, batch > 1 ? ld * lines + gemm.padding : 0, batch}, offset, 0);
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

tilefit_status GemmCall::enqueue(const Handle& handle, const tilefit_events* events) {
  const GemmCase& g = case_;
  return tilefit_gemm(handle.get(), public_type(g.type), g.row_major ? TILEFIT_ROW_MAJOR : TILEFIT_COLUMN_MAJOR,
                      g.transa ? TILEFIT_TRANS : TILEFIT_NO_TRANS, g.transb ? TILEFIT_CONJ_TRANS : TILEFIT_NO_TRANS,
                      g.m, g.n, g.k, scalar_argument(g.type, g.alpha).data(), operands_[0], operands_[1],
                      scalar_argument(g.type, g.beta).data(), operands_[2], g.batch, events);
}

std::string GemmCall::mistake() {
  if (rig_ != nullptr) matrices_[2].download(rig_->queue());
  return matrices_[2].compare(matrices_[3], 0).value_or("");
}

void check_gemm(const Rig* rig, const Handle& handle, const GemmCase& gemm) {
  INFO(gemm.m, "x", gemm.n, "x", gemm.k, " transa ", gemm.transa, " transb ", gemm.transb, " row-major ",
       gemm.row_major);
  GemmCall call(gemm, rig);
  REQUIRE_MESSAGE(call.enqueue(handle) == TILEFIT_SUCCESS, std::string(tilefit_last_error()));
  REQUIRE(call.mistake() == "");
}

}  // namespace tilefit::test
