#include "dispatch/call.hpp"

#include <algorithm>

#include "device/error.hpp"

namespace tilefit {
namespace {

// In the order of tilefit_type, from 1.
constexpr std::array public_types{Type::f32, Type::f64, Type::f16, Type::bf16};

Type type_of(std::string_view call, tilefit_type type) {
  require(type >= 1 && type <= std::ssize(public_types), "{}: type is {}, not a tilefit_type", call, int{type});
  return public_types[type - 1];
}

bool is_row_major(std::string_view call, tilefit_layout layout) {
  require(layout == TILEFIT_ROW_MAJOR || layout == TILEFIT_COLUMN_MAJOR, "{}: layout is {}, not a tilefit_layout", call,
          int{layout});
  return layout == TILEFIT_ROW_MAJOR;
}

// Conjugating a real number changes nothing.
Trans trans_of(std::string_view name, tilefit_transpose trans) {
  require(trans >= TILEFIT_NO_TRANS && trans <= TILEFIT_CONJ_TRANS, "{} is {}, not a tilefit_transpose", name,
          int{trans});
  return trans == TILEFIT_NO_TRANS ? Trans::none : Trans::transpose;
}

Size count_of(std::string_view name, Size value) {
  require(value >= 0, "{} is {}, and must not be negative", name, value);
  return value;
}

// An input of this size as it lies in memory: `lines` columns, or rows in row-major layout, of `length` elements.
CallOperand operand(std::string_view name, const tilefit_matrix& given, Size length, Size lines, Size batch,
                    int bytes) {
  const Size stride = batch > 1 ? given.stride : 0;
  require(given.ld >= std::max<Size>(1, length), "{} has ld {}, and needs at least {}", name, given.ld,
          std::max<Size>(1, length));
  require(given.offset >= 0, "{} has a negative offset, {}", name, given.offset);
  require(stride >= 0, "{} has a negative stride, {}", name, stride);
  const auto real = [](Size count) { return static_cast<double>(count); };
  require(real(given.offset) + real(given.ld) * real(lines) + real(stride) * real(batch) < 0x1p58,
          "{} reaches beyond any memory", name);
  return {name, given, {length, lines, given.ld, stride, batch}, bytes, true, false};
}

// The matrices of a batch may follow each other, or be blocks of rows within one taller matrix.
CallOperand as_output(CallOperand output) {
  const auto& [rows, columns, ld, stride, batch] = output.layout;
  const bool apart = stride >= (columns - 1) * ld + rows || (stride >= rows && ld >= (batch - 1) * stride + rows);
  require(batch <= 1 || !output.is_used() || apart, "{} has stride {}, so its matrices overlap", output.name, stride);
  output.is_written = true;
  return output;
}

}  // namespace

bool Call::counts_in_32_bits() const {
  return std::ranges::all_of(operands, [](const CallOperand& operand) {
    return operand.given.offset + operand.layout.extent() + operand.layout.ld < Size{1} << 31;
  });
}

int Call::align() const {
  int least = max_align;
  for (const CallOperand& operand : std::span(operands).first(3)) {  // info is never read in vectors.
    least = std::min(least, operand.matrix().align(operand.element_bytes));
  }
  return least;
}

Operands Call::in_place(Memory workspace) const {
  return {
      operands[0].matrix(), operands[1].matrix(), operands[2].matrix(), operands[3].matrix(), alpha, beta, workspace};
}

Call gemm_call(const GemmArguments& x) {
  Call call{.problem = {.op = Op::gemm,
                        .type = type_of("gemm", x.type),
                        .m = count_of("gemm: m", x.m),
                        .n = count_of("gemm: n", x.n),
                        .k = count_of("gemm: k", x.k),
                        .batch = count_of("gemm: batch", x.batch),
                        .transa = trans_of("gemm: transa", x.transa),
                        .transb = trans_of("gemm: transb", x.transb)}};
  Problem& p = call.problem;
  const bool row_major = is_row_major("gemm", x.layout);
  const auto stored = [&](std::string_view name, const tilefit_matrix& given, Size rows, Size columns, Trans trans) {
    const bool turned = (trans != Trans::none) != row_major;
    return operand(name, given, turned ? columns : rows, turned ? rows : columns, p.batch, bytes_of(p.type));
  };
  call.operands = {stored("gemm: A", x.a, p.m, p.k, p.transa), stored("gemm: B", x.b, p.k, p.n, p.transb),
                   as_output(stored("gemm: C", x.c, p.m, p.n, Trans::none))};
  if (row_major) {  // The transpose of a product is the product of the transposes, the other way round.
    std::swap(call.operands[0], call.operands[1]);
    std::swap(p.m, p.n);
    std::swap(p.transa, p.transb);
  }
  call.has_work = call.operands[2].is_used();
  return call;
}

Call gemm_call(const GemmArguments& arguments, const void* alpha, const void* beta) {
  Call call = gemm_call(arguments);
  require(alpha != nullptr, "gemm: alpha is null");
  require(beta != nullptr, "gemm: beta is null");
  call.alpha = read_scalar(call.problem.type, alpha);
  call.beta = read_scalar(call.problem.type, beta);
  call.operands[2].is_read = call.beta != 0.0;
  if (call.alpha == 0.0 || call.problem.k == 0) {
    call.alpha = 0;
    call.problem.k = 0;
    call.operands[0] = call.operands[1] = {};
    call.has_work = call.has_work && call.beta != 1.0;
  }
  return call;
}

Call potrf_call(tilefit_type type, tilefit_layout layout, tilefit_uplo uplo, Size n, const tilefit_matrix& a,
                const tilefit_matrix& info, Size batch) {
  require(uplo == TILEFIT_LOWER || uplo == TILEFIT_UPPER, "potrf: uplo is {}, not a tilefit_uplo", int{uplo});
  const bool lower = (uplo == TILEFIT_LOWER) != is_row_major("potrf", layout);
  Call call{.problem = {.op = Op::potrf,
                        .type = type_of("potrf", type),
                        .n = count_of("potrf: n", n),
                        .batch = count_of("potrf: batch", batch),
                        .uplo = lower ? Uplo::lower : Uplo::upper},
            .has_work = batch > 0};
  call.operands[2] = as_output(operand("potrf: A", a, n, n, batch, bytes_of(call.problem.type)));
  call.operands[3] = as_output(
      operand("potrf: info", {info.location, info.memory, info.offset, 1, 1}, 1, 1, batch, sizeof(std::int32_t)));
  call.operands[3].is_read = false;
  return call;
}

std::string_view name_of(tilefit_location location) {
  return location == TILEFIT_HOST_MEMORY ? "host" : location == TILEFIT_OPENCL_MEMORY ? "OpenCL" : "CUDA";
}

tilefit_type public_type(Type type) {
  require_kernels_for(type);
  return static_cast<tilefit_type>(1 + (std::ranges::find(public_types, type) - public_types.begin()));
}

}  // namespace tilefit
