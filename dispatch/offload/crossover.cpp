#include "dispatch/offload/crossover.hpp"

#include <fmt/format.h>

#include "kernels/core/operation.hpp"

namespace tilefit {

Problem square_like(const Problem& problem, Size order) {
  if (problem.op == Op::potrf) return {.op = Op::potrf, .type = problem.type, .n = order, .uplo = Uplo::lower};
  return {.type = problem.type, .m = order, .n = order, .k = order};
}

std::string crossover_name(const Problem& problem) {
  return fmt::format("offload_{}_{}_order", name_of(square_like(problem, 0).op), name_of(problem.type));
}

bool is_past_crossover(const Problem& problem, const std::map<std::string, double>& ceilings) {
  auto found = ceilings.find(crossover_name(problem));
  // A complex problem has more work for each byte than the real one, so that one's order is a safe guess.
  if (found == ceilings.end()) found = ceilings.find(crossover_name({problem.op, real_of(problem.type)}));
  if (found == ceilings.end() || !(found->second >= 1 && found->second < 1e6)) return false;
  const auto work = [](const Problem& p) { return operation_of(p.op).flops(p); };
  const auto intensity = [&](const Problem& p) { return work(p) / operation_of(p.op).traffic(p); };
  const Problem square = square_like(problem, static_cast<Size>(found->second));
  return work(problem) >= work(square) && intensity(problem) >= intensity(square);
}

}  // namespace tilefit
