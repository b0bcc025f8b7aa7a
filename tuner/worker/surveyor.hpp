// A worker's part in making portfolios: it verifies a config once, times it on many problems, and leaves it in a cache.
#pragma once

#include "dispatch/select/checked_plans.hpp"
#include "tuner/measure/operand_pool.hpp"
#include "tuner/measure/stopwatch.hpp"
#include "tuner/measure/warm_up.hpp"
#include "tuner/run/outcome.hpp"
#include "tuner/verify/fixture.hpp"
#include "tuner/worker/survey.hpp"

namespace tilefit {

class Surveyor {
 public:
  Surveyor(Compiler& compiler, Queue& queue) : compiler_(compiler), queue_(queue) {}

  // Every output on each problem, for its last launch and each that has other cost terms than those before it. The
  // fixtures are kept while the type stays the same.
  Failure verify(const Choice& choice, const std::vector<Problem>& problems, Memory workspace);

  // Seconds for each call; 0 for a run that was left out, or that needs too much workspace.
  std::vector<double> time(const Survey& survey, const Stopwatch& stopwatch, OperandPool& pool, Memory workspace);

  // Checks the member as an application would, and so leaves its programs in the cache. It does the same for the
  // kernel that the family's calls with alpha = 0 get.
  void prepare(const Choice& member, const Problem& family, const Path& cache, const Registry& registry);

 private:
  Compiler& compiler_;
  Queue& queue_;
  std::unordered_map<Problem, std::unique_ptr<Fixture>, ProblemHash> fixtures_;
  std::optional<CheckedPlans> checked_;
  WarmUp warm_up_;
};

}  // namespace tilefit
