#include "dispatch/offload/crossover.hpp"

#include <fmt/format.h>

#include "kernels/cholesky/cholesky.hpp"

namespace tilefit {

Problem square_like(const Problem& problem, Size order) {
  if (problem.op == ops::potrf) return {.op = ops::potrf, .type = problem.type, .n = order, .uplo = Uplo::lower};
  return {.type = problem.type, .m = order, .n = order, .k = order};
}

std::optional<Size> crossover_of(const Problem& problem, const TunedSettings& tuned) {
  const Op measured = square_like(problem, 0).op;
  if (const std::optional<Size> order = tuned.crossover(measured, problem.type)) return order;
  // A complex problem has more work for each byte than the real one, so that one's order is a safe guess.
  return tuned.crossover(measured, real_of(problem.type));
}

bool is_past_crossover(const Problem& problem, const TunedSettings& tuned) {
  const Size order = crossover_of(problem, tuned).value_or(0);
  if (order == 0) return false;
  const auto work = [](const Problem& p) { return p.op->flops(p); };
  const auto intensity = [&](const Problem& p) { return work(p) / p.op->traffic(p); };
  const Problem square = square_like(problem, order);
  return work(problem) >= work(square) && intensity(problem) >= intensity(square);
}

}  // namespace tilefit
