#include "kernels/core/operation.hpp"

#include "base/error.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {

const Operation& operation_of(Op op) {
  switch (op) {
    case Op::gemm: return gemm_operation();
    case Op::potrf: return cholesky_operation();
    case Op::syrk:
    case Op::herk: return syrk_operation();
    case Op::logdet: return logdet_operation();
    case Op::trsm:
    case Op::potrs:
    case Op::posv: break;
  }
  return solve_operation();
}

bool has_kernels_for(Op op, Type type) {
  if (is_complex(type)) return op != Op::syrk && op != Op::logdet;
  return op == Op::gemm || (op != Op::herk && arithmetic_of(type) == type);
}

void require_kernels_for(Op op, Type type) {
  if (!has_kernels_for(op, type)) {
    fail(Fault::unsupported, "there is no {} in {}; use {}", name_of(op), name_of(type),
         op == Op::herk                   ? "c32 or c64"
         : has_kernels_for(op, Type::c32) ? "f32, f64, c32 or c64"
                                          : "f32 or f64");
  }
}

void require_support(const Problem& problem, const DeviceInfo& device) {
  require_kernels_for(problem.op, problem.type);
  if (needs_f64(problem.type) && !device.has_f64) fail(Fault::unsupported, "{} has no f64 arithmetic", device.name);
}

}  // namespace tilefit
