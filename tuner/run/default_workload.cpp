#include "tuner/run/default_workload.hpp"

#include <algorithm>

#include "kernels/core/element.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/operation.hpp"

namespace tilefit {
namespace {

// The largest square takes at most this long at the device's peak. Larger ones would have the same winner.
constexpr double longest_seconds = 0.03;

Size largest_square(const DeviceInfo& device, const Ceilings& ceilings, Type type) {
  const double guess = device.hardware.compute_units * (device.kind == DeviceKind::cpu ? 2e11 : 4e11) / bytes_of(type);
  const double rate = flops_per_second(ceilings, type).value_or(guess);
  const auto fits = [&](Size n) {
    const Size bytes = n * n * bytes_of(type);  // The largest operand below is four such squares.
    return 2 * static_cast<double>(operations_in(type) * n * n * n) <= rate * longest_seconds &&
           4 * bytes <= device.max_allocation && 32 * bytes <= device.memory_bytes;
  };
  Size n = 4096;
  while (n > 256 && !fits(n)) n /= 2;
  return n;
}

}  // namespace

std::vector<Type> default_types(const DeviceInfo& device) {
  if (device.kind == DeviceKind::cpu) return {Type::f32, Type::f64};
  return {Type::f32, Type::f64, Type::f16};
}

std::vector<Problem> default_workload(const DeviceInfo& device, const Ceilings& ceilings, Type type) {
  if (needs_f64(type) && !device.has_f64) return {};
  std::vector<Problem> problems;
  const auto add = [&](Problem problem) {
    problem.align = packed_align(problem);
    if (std::ranges::count(problems, problem) == 0) problems.push_back(problem);
  };
  constexpr Trans n = Trans::none;
  const Trans t = adjoint_in(type);
  const auto gemm = [&](Size rows, Size columns, Size depth, Trans transa = Trans::none, Trans transb = Trans::none,
                        Size batch = 1) {
    add({Op::gemm, type, Math::native, rows, columns, depth, batch, transa, transb});
  };
  const auto potrf = [&](Size order, Uplo uplo, Size batch = 1) {
    if (has_kernels_for(Op::potrf, type))
      add({.op = Op::potrf, .type = type, .n = order, .batch = batch, .uplo = uplo});
  };

  const Size s = largest_square(device, ceilings, type);
  gemm(s, s, s);
  gemm(s / 4, s / 4, s / 4);
  gemm(s, s, s, n, t);
  gemm(s, s, s, t, n);
  gemm(s / 2, s / 2, s / 2, t, t);
  gemm(s - 1, s + 1, s - 3);
  gemm(s, 16, s);
  gemm(128, 128, 16 * s);
  gemm(32, 32, 32, n, n, s);
  potrf(2 * s, Uplo::lower);
  potrf(s / 2, Uplo::upper);
  potrf(32, Uplo::lower, s);
  // A CPU compiles and measures on the same cores, so it gets through far fewer trials. Its winners also vary less.
  // Complex products are real ones, which have their own winners.
  if (device.kind == DeviceKind::cpu || is_complex(type)) return problems;

  for (const Size size : {s / 2, s / 8, s / 16}) gemm(size, size, size);
  gemm(s / 4, s / 4, s / 4, n, t);
  gemm(s / 4, s / 4, s / 4, t, n);
  // Unaligned operands compile to other programs, in each transposition.
  gemm(s - 1, s + 1, s / 2 - 3, n, t);
  gemm(s - 1, s + 1, s / 2 - 3, t, n);
  // The narrowest are bound by memory. They must exceed the caches, or their winners would suit only what fits.
  for (const Size width : {2, 32}) gemm(2 * s, width, s);
  gemm(256, 8, 64 * s);
  gemm(s, 128, s / 2);
  gemm(s, 64, s, t, n);
  gemm(45, s + 1, s);
  gemm(128, s / 2, s / 2);
  gemm(s, s, 128);
  gemm(8, 8, 8, n, n, 16 * s);
  for (const Size order : {s, s / 4, s / 16}) potrf(order, Uplo::lower);
  potrf(8, Uplo::lower, 16 * s);
  potrf(64, Uplo::lower, s);
  potrf(256, Uplo::lower, s / 16);
  return problems;
}

std::vector<Problem> workload_on_request(const DeviceInfo& device, const Ceilings& ceilings, Type type, Op op) {
  if (op == Op::gemm || op == Op::potrf || !has_kernels_for(op, type) || (needs_f64(type) && !device.has_f64))
    return {};
  const Size s = largest_square(device, ceilings, type);
  const Fields has = fields_of(op);
  std::vector<Problem> problems;
  for (const auto& [order, width, batch] : {std::array<Size, 3>{s, s / 4, 1}, {s, 1, 1}, {32, 4, s}}) {
    Problem problem{op, type, Math::native, has.m ? order : 0, has.m ? width : order, has.k ? width : 0, batch};
    if (has.uplo) problem.uplo = Uplo::lower;
    problem.align = packed_align(problem);
    if (std::ranges::count(problems, problem) == 0) problems.push_back(problem);
  }
  return problems;
}

}  // namespace tilefit
