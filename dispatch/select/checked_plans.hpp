// Builds plans, and gives out only those whose every kernel has passed a known-answer check on this device.
#pragma once

#include <unordered_map>

#include "kernels/check/plan_check.hpp"

namespace tilefit {

// A pass is kept in the cache for the very binaries that earned it. A program that is compiled anew is checked anew.
class CheckedPlans {
 public:
  CheckedPlans(ProgrammableDevice& device, const Path& cache, Compiling compiling = Compiling::as_needed);

  // Throws as build_plan does, and Fault::device for a wrong answer. A choice that `may_be_banned` is not tried again
  // by later processes if it is wrong or crashes.
  std::unique_ptr<Plan> build(const Choice& choice, const Problem& problem, Size workspace_limit, bool may_be_banned);

  // Plans that come straight from it are not checked, and must not run.
  Compiler& compiler() { return compiler_; }
  const Compiler& compiler() const { return compiler_; }
  // Why something could not be written to the cache; empty if all was.
  const std::string& cache_failure() const { return cache_failure_; }

 private:
  Mistake mistake_in(const PlanPart& part);
  Mistake check(const PlanPart& part, const std::string& name);
  std::string pass_key(const PlanPart& part, std::string name) const;
  void note_cache_failure();

  Compiler compiler_;
  BinaryCache passes_;
  std::string cache_failure_;
  std::unique_ptr<Queue> queue_;  // The application's own may be waiting for the application.
  std::unordered_map<std::string, Mistake> verdicts_;
};

}  // namespace tilefit
