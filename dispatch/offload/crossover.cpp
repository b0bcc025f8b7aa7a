#include "dispatch/offload/crossover.hpp"

#include <fmt/format.h>

#include "kernels/cholesky/cholesky.hpp"

namespace tilefit {

Problem square_like(const Problem& problem, Size order) {
  if (problem.op == ops::potrf) return {.op = ops::potrf, .type = problem.type, .n = order, .uplo = Uplo::lower};
  return {.type = problem.type, .m = order, .n = order, .k = order};
}

bool is_past_crossover(const Problem& problem, const TunedSettings& tuned) {
  const Op measured = square_like(problem, 0).op;
  // A complex problem has more work for each byte than the real one, so that one's order is a safe guess.
  const Size order =
      tuned.crossover(measured, problem.type).value_or(tuned.crossover(measured, real_of(problem.type)).value_or(0));
  if (order == 0) return false;
  const auto work = [](const Problem& p) { return p.op->flops(p); };
  const auto intensity = [&](const Problem& p) { return work(p) / p.op->traffic(p); };
  const Problem square = square_like(problem, order);
  return work(problem) >= work(square) && intensity(problem) >= intensity(square);
}

}  // namespace tilefit
