#include "dispatch/api/call.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kernels/core/operation.hpp"

namespace tilefit {
namespace {

// In the order of tilefit_type, from 1.
constexpr std::array public_types{Type::f32, Type::f64, Type::f16, Type::bf16, Type::c32, Type::c64};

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
Trans trans_of(std::string_view name, tilefit_transpose trans, Type type) {
  require(trans >= TILEFIT_NO_TRANS && trans <= TILEFIT_CONJ_TRANS, "{} is {}, not a tilefit_transpose", name,
          int{trans});
  return trans == TILEFIT_NO_TRANS ? Trans::none : trans == TILEFIT_TRANS ? Trans::transpose : adjoint_in(type);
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
CallOperand as_output(CallOperand output, Uplo part = Uplo::full) {
  const auto& [rows, columns, ld, stride, batch] = output.layout;
  const bool apart = stride >= (columns - 1) * ld + rows || (stride >= rows && ld >= (batch - 1) * stride + rows);
  require(batch <= 1 || !output.is_used() || apart, "{} has stride {}, so its matrices overlap", output.name, stride);
  output.is_written = true;
  output.part = part;
  return output;
}

// One value for each matrix, side by side.
CallOperand as_results(std::string_view name, const tilefit_matrix& given, Size batch, int bytes) {
  CallOperand results =
      as_output(operand(name, {given.location, given.memory, given.offset, 1, 1}, 1, 1, batch, bytes));
  results.is_read = false;
  return results;
}

// A row-major matrix is the transpose of a column-major one, so its triangle is the other.
Problem triangular_problem(Op op, const Triangular& x) {
  const std::string_view call = name_of(op);
  require(x.uplo == TILEFIT_LOWER || x.uplo == TILEFIT_UPPER, "{}: uplo is {}, not a tilefit_uplo", call, int{x.uplo});
  require(x.batch >= 0, "{}: batch is {}, and must not be negative", call, x.batch);
  const bool lower = (x.uplo == TILEFIT_LOWER) != is_row_major(call, x.layout);
  return {.op = op, .type = type_of(call, x.type), .batch = x.batch, .uplo = lower ? Uplo::lower : Uplo::upper};
}

// Gives the call the operands A and C, in the shapes of its problem.
Call with_operands(const Problem& p, std::string_view a_name, const tilefit_matrix& a, std::string_view c_name,
                   const tilefit_matrix& c) {
  const std::array<Shape, 3> shapes = operation_of(p.op).shapes(p);
  Call call{p};
  call.operands[0] = operand(a_name, a, shapes[0].rows, shapes[0].columns, p.batch, bytes_of(p.type));
  call.operands[2] = as_output(operand(c_name, c, shapes[2].rows, shapes[2].columns, p.batch, bytes_of(p.type)),
                               p.op == Op::syrk || p.op == Op::herk ? p.uplo : Uplo::full);
  if (p.op != Op::syrk && p.op != Op::herk) call.operands[0].part = p.uplo;
  if (p.diagonal == Diagonal::unit) call.operands[0].diagonal = CallOperand::Diagonal::without;
  call.has_work = call.operands[2].is_used();
  return call;
}

// Of potrs or posv.
Problem solver_problem(Op op, const Triangular& x, Size n, Size nrhs) {
  Problem p = triangular_problem(op, x);
  p.n = count_of(op == Op::posv ? "posv: n" : "potrs: n", n);
  p.k = count_of(op == Op::posv ? "posv: nrhs" : "potrs: nrhs", nrhs);
  p.side = x.layout == TILEFIT_ROW_MAJOR ? Side::right : Side::left;
  return p;
}

}  // namespace

bool Call::counts_in_32_bits() const {
  return std::ranges::all_of(operands, [](const CallOperand& operand) {
    return operand.given.offset + operand.layout.extent() + operand.layout.ld < Size{1} << 31;
  });
}

int Call::align() const {
  // One plan then serves, wherever the output lies; so preparing a call prepares this too.
  if (only_scales()) return bytes_of(problem.type);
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
  const Type type = type_of("gemm", x.type);
  Call call{.problem = {.op = Op::gemm,
                        .type = type,
                        .m = count_of("gemm: m", x.m),
                        .n = count_of("gemm: n", x.n),
                        .k = count_of("gemm: k", x.k),
                        .batch = count_of("gemm: batch", x.batch),
                        .transa = trans_of("gemm: transa", x.transa, type),
                        .transb = trans_of("gemm: transb", x.transb, type)}};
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

Call with_scalars(Call call, const void* alpha, const void* beta) {
  require(alpha != nullptr, "{}: alpha is null", name_of(call.problem.op));
  require(beta != nullptr, "{}: beta is null", name_of(call.problem.op));
  const Type type = call.problem.op == Op::herk ? real_of(call.problem.type) : call.problem.type;
  call.alpha = read_scalar(type, alpha);
  call.beta = read_scalar(type, beta);
  call.operands[2].is_read = call.beta != 0.0;
  if (call.alpha != 0.0 && call.problem.k != 0) return call;
  call.has_work = call.has_work && call.beta != 1.0;
  return with_zero_alpha(call);
}

Call with_alpha(Call call, const void* alpha) {
  require(alpha != nullptr, "{}: alpha is null", name_of(call.problem.op));
  call.alpha = read_scalar(call.problem.type, alpha);
  return call.alpha != 0.0 ? call : with_zero_alpha(call);
}

Call with_zero_alpha(Call call) {
  Problem& p = call.problem;
  if (p.op == Op::trsm) {
    p = {.type = p.type, .m = p.m, .n = p.n, .batch = p.batch};
    call.operands[2].is_read = false;
  }
  call.alpha = 0;
  p.k = 0;
  call.operands[0] = call.operands[1] = {};
  return call;
}

Call potrf_call(const Triangular& x, Size n, const tilefit_matrix& a, const tilefit_matrix& info) {
  Call call{.problem = triangular_problem(Op::potrf, x), .has_work = x.batch > 0};
  call.problem.n = count_of("potrf: n", n);
  call.operands[2] = as_output(operand("potrf: A", a, n, n, x.batch, bytes_of(call.problem.type)), call.problem.uplo);
  call.operands[3] = as_results("potrf: info", info, x.batch, sizeof(std::int32_t));
  return call;
}

Call rank_update_call(Op op, const Triangular& x, tilefit_transpose trans, Size n, Size k, const tilefit_matrix& a,
                      const tilefit_matrix& c) {
  const auto named = [&](const char* in_syrk, const char* in_herk) { return op == Op::syrk ? in_syrk : in_herk; };
  Problem p = triangular_problem(op, x);
  require_kernels_for(op, p.type);
  p.n = count_of(named("syrk: n", "herk: n"), n);
  p.k = count_of(named("syrk: k", "herk: k"), k);
  const Trans given = trans_of(named("syrk: trans", "herk: trans"), trans, p.type);
  require(given == Trans::none || given == adjoint_in(p.type), "herk: trans is TILEFIT_TRANS; give TILEFIT_CONJ_TRANS");
  p.transa = (given != Trans::none) != (x.layout == TILEFIT_ROW_MAJOR) ? adjoint_in(p.type) : Trans::none;
  return with_operands(p, named("syrk: A", "herk: A"), a, named("syrk: C", "herk: C"), c);
}

Call trsm_call(const Triangular& x, tilefit_side side, tilefit_transpose trans, tilefit_diagonal diagonal, Size m,
               Size n, const tilefit_matrix& a, const tilefit_matrix& b) {
  require(side == TILEFIT_LEFT || side == TILEFIT_RIGHT, "trsm: side is {}, not a tilefit_side", int{side});
  require(diagonal == TILEFIT_UNIT || diagonal == TILEFIT_NON_UNIT, "trsm: diagonal is {}, not a tilefit_diagonal",
          int{diagonal});
  Problem p = triangular_problem(Op::trsm, x);
  p.m = count_of("trsm: m", m);
  p.n = count_of("trsm: n", n);
  p.transa = trans_of("trsm: trans", trans, p.type);
  p.side = (side == TILEFIT_LEFT) != (x.layout == TILEFIT_ROW_MAJOR) ? Side::left : Side::right;
  p.diagonal = diagonal == TILEFIT_UNIT ? Diagonal::unit : Diagonal::stored;
  if (x.layout == TILEFIT_ROW_MAJOR) std::swap(p.m, p.n);
  return with_operands(p, "trsm: A", a, "trsm: B", b);
}

Call potrs_call(const Triangular& x, Size n, Size nrhs, const tilefit_matrix& a, const tilefit_matrix& b) {
  return with_operands(solver_problem(Op::potrs, x, n, nrhs), "potrs: A", a, "potrs: B", b);
}

Call posv_call(const Triangular& x, Size n, Size nrhs, const tilefit_matrix& a, const tilefit_matrix& b,
               const tilefit_matrix& info) {
  Call call = with_operands(solver_problem(Op::posv, x, n, nrhs), "posv: A", a, "posv: B", b);
  if (!call.has_work) return potrf_call(x, n, a, info);  // Without right-hand sides, A is still factored.
  call.operands[0] = as_output(call.operands[0], call.problem.uplo);
  call.operands[3] = as_results("posv: info", info, x.batch, sizeof(std::int32_t));
  return call;
}

Call logdet_call(tilefit_type type, Size n, const tilefit_matrix& a, const tilefit_matrix& result, Size batch) {
  Call call{.problem = {.op = Op::logdet,
                        .type = type_of("logdet", type),
                        .n = count_of("logdet: n", n),
                        .batch = count_of("logdet: batch", batch)},
            .has_work = batch > 0};
  call.operands[0] = operand("logdet: A", a, n, n, batch, bytes_of(call.problem.type));
  call.operands[0].diagonal = CallOperand::Diagonal::alone;
  call.operands[2] = as_results("logdet: the result", result, batch, bytes_of(call.problem.type));
  return call;
}

std::string_view name_of(tilefit_location location) {
  return location == TILEFIT_HOST_MEMORY ? "host" : location == TILEFIT_OPENCL_MEMORY ? "OpenCL" : "CUDA";
}

tilefit_type public_type(Type type) {
  return static_cast<tilefit_type>(1 + (std::ranges::find(public_types, type) - public_types.begin()));
}

}  // namespace tilefit
