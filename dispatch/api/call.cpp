#include "dispatch/api/call.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kernels/core/operation.hpp"

namespace tilefit {
namespace {

// In the order of tilefit_type, from 1.
constexpr std::array public_types{Type::f32, Type::f64,  Type::f16, Type::bf16, Type::c32,
                                  Type::c64, Type::e4m3, Type::i8,  Type::i32};

void set_use(CallOperand& operand, const OperandSpec& spec, const OperandShape& shape) {
  operand.is_read = spec.access != Access::write;
  operand.is_written = spec.is_written();
  operand.part = shape.part;
  operand.diagonal = shape.diagonal;
}

void require_sound(const CallOperand& operand) {
  const auto& [rows, columns, ld, stride, batch] = operand.layout;
  const std::string_view name = operand.name;
  const Size offset = operand.given.offset;
  require(ld >= std::max<Size>(1, rows), "{} has ld {}, and needs at least {}", name, ld, std::max<Size>(1, rows));
  require(offset >= 0, "{} has a negative offset, {}", name, offset);
  require(stride >= 0, "{} has a negative stride, {}", name, stride);
  const auto real = [](Size count) { return static_cast<double>(count); };
  require(real(offset) + real(ld) * real(columns) + real(stride) * real(batch) < 0x1p58, "{} reaches beyond any memory",
          name);
  if (!operand.is_written || batch <= 1 || !operand.is_used() || operand.is_pointer_array) return;
  // The matrices of a batch may follow each other, or be blocks of rows within one taller matrix.
  require(stride >= (columns - 1) * ld + rows || (stride >= rows && ld >= (batch - 1) * stride + rows),
          "{} has stride {}, so its matrices overlap", name, stride);
}

// Gives the call the operands of its simpler problem.
void adopt(Call& call, const Request& request) {
  const Problem& p = call.problem = request.problem;
  const BySlot<CallOperand> before = std::exchange(call.operands, {});
  const BySlot<OperandShape> shapes = p.op->shapes(p);
  for (size_t i = 0; i < slot_count; ++i) {
    if (size_of(shapes[i].rows, p) == 0 || size_of(shapes[i].columns, p) == 0) continue;
    call.operands[i] = before[request.sources[i]];
    set_use(call.operands[i], p.op->operands[i], shapes[i]);
  }
}

}  // namespace

bool Call::counts_in_32_bits() const {
  return std::ranges::all_of(operands, [](const CallOperand& operand) {
    return !operand.is_used() || operand.given.offset + operand.layout.extent() + operand.layout.ld < Size{1} << 31;
  });
}

int Call::align() const {
  // One plan then serves, wherever the output lies; so preparing a call prepares this too.
  if (only_scales()) return bytes_of(problem.type);
  int least = most_align(problem);
  for (const CallOperand& operand : std::span(operands).first(slot::info)) {  // The others are never read in vectors.
    if (!operand.is_pointer_array) least = std::min(least, operand.matrix().align(operand.element_bytes));
  }
  return least;
}

Operands Call::in_place(Memory workspace) const {
  return [&]<size_t... Own>(std::index_sequence<Own...>) {
    return Operands{operands[slot::a].matrix(),
                    operands[slot::b].matrix(),
                    operands[slot::c].matrix(),
                    operands[slot::info].matrix(),
                    alpha,
                    beta,
                    workspace,
                    {operands[slot::own + Own].matrix()...}};
  }
  (std::make_index_sequence<slot_count - slot::own>());
}

Request column_major_request(const Problem& given, bool is_row_major) {
  Request request{given};
  if (!is_row_major) return request;
  if (given.uplo != Uplo::full) request.problem.uplo = given.uplo == Uplo::lower ? Uplo::upper : Uplo::lower;
  if (given.op->transpose != nullptr) given.op->transpose(request);
  return request;
}

Call call_of(const Problem& given, bool is_row_major, const BySlot<tilefit_matrix>& matrices, Batching batching) {
  const Op op = given.op;
  for (const auto& [name, size] : {std::pair("m", given.m), {"n", given.n}, {"k", given.k}, {"batch", given.batch}})
    require(size >= 0, "{}: {} is {}, and must not be negative", op->name, name, size);
  if (op->require_valid != nullptr) op->require_valid(given);

  const Request request = column_major_request(given, is_row_major);
  const Problem& p = request.problem;
  Call call{.problem = p, .has_work = false};
  const BySlot<OperandShape> shapes = op->shapes(p);
  for (size_t i = 0; i < slot_count; ++i) {
    if (shapes[i].rows == Dimension::none) continue;
    const OperandSpec& spec = op->operands[request.sources[i]];
    const tilefit_matrix& matrix = matrices[request.sources[i]];
    const Size rows = size_of(shapes[i].rows, p);
    const Size ld = spec.kind == OperandSpec::Kind::matrix ? matrix.ld : std::max<Size>(1, rows);
    CallOperand& operand = call.operands[i];
    operand.is_pointer_array = batching == Batching::pointers && spec.kind == OperandSpec::Kind::matrix;
    const Size batch = adjoins(p, shapes[i]) ? std::min<Size>(p.batch, 1) : p.batch;
    const Size stride = batch <= 1 || operand.is_pointer_array ? 0 : spec.is_one_per_matrix() ? 1 : matrix.stride;
    operand.source = request.sources[i];
    operand.name = spec.label;
    operand.given = matrix;
    operand.layout = {rows, size_of(shapes[i].columns, p), ld, stride, batch};
    operand.element_bytes = element_bytes(p, i);
    operand.place.byte = reinterpret_cast<std::intptr_t>(matrix.memory);
    set_use(operand, spec, shapes[i]);
    require_sound(operand);
    call.has_work = call.has_work || (operand.is_written && operand.is_used());
  }
  return call;
}

void set_factors(Call& call, Scalar alpha, Scalar beta) {
  call.alpha = alpha;
  call.beta = beta;
  if (call.problem.op->simplify != nullptr) {
    Request request{call.problem, alpha, beta};
    call.problem.op->simplify(request);
    if (request.problem != call.problem) adopt(call, request);
    call.alpha = request.alpha;
    call.has_work = call.has_work && request.has_work;
  }
  // A variable batch leaves a part of its bounds as it is, which a copy must bring along.
  if (call.problem.op->operands[slot::c].access == Access::accumulate)
    call.operands[slot::c].is_read = call.beta != 0.0 || call.problem.is_variable;
}

void read_factors(Call& call, const void* alpha, const void* beta) {
  using Factors = Operation::Factors;
  const Problem& p = call.problem;
  const auto read = [&](const char* name, const void* value) {
    require(value != nullptr, "{}: {} is null", p.op->name, name);
    return read_scalar(factor_type_of(p), value);
  };
  const Scalar first = p.op->factors == Factors::none ? 1 : read("alpha", alpha);
  set_factors(call, first, p.op->factors >= Factors::alpha_and_beta ? read("beta", beta) : 0);
}

Type type_of(std::string_view call, tilefit_type type) {
  require(type >= 1 && type <= std::ssize(public_types), "{}: type is {}, not a tilefit_type", call, int{type});
  return public_types[type - 1];
}

std::string_view name_of(tilefit_location location) {
  return location == TILEFIT_HOST_MEMORY ? "host" : location == TILEFIT_OPENCL_MEMORY ? "OpenCL" : "CUDA";
}

tilefit_type public_type(Type type) {
  return static_cast<tilefit_type>(1 + (std::ranges::find(public_types, type) - public_types.begin()));
}

}  // namespace tilefit
