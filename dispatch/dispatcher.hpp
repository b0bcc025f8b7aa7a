// Chooses a plan for each problem on one device, and keeps it.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "dispatch/ladder.hpp"

namespace tilefit {

struct Selection {
  std::shared_ptr<const Plan> plan;
  Candidate candidate;
  ChoiceText text;
  std::string reason;
};

// What TILEFIT_LOG's value says, and how its lines name a problem.
bool wants_log(const std::string& value);
std::string log_words(const Problem& problem);

class Dispatcher {
 public:
  struct Settings {
    Catalog catalog;
    Path cache;
    std::optional<Size> workspace_limit;
    std::function<void(const std::string&)> log;
    const Registry* registry = &built_in_variants();
  };

  Dispatcher(ProgrammableDevice& device, Settings settings);

  // The reference lasts until the next call.
  const Selection& select(const Problem& problem, Kernels kernels = Kernels::own);

  bool has_selected(const Problem& problem, Kernels kernels) const {
    return selections_[static_cast<size_t>(kernels)].contains(problem);
  }
  const Catalog& catalog() const { return settings_.catalog; }
  Size workspace_limit() const {
    return settings_.workspace_limit.value_or(default_workspace_limit(compiler_.device().info()));
  }
  const Compiler& compiler() const { return compiler_; }

 private:
  Selection choose(const Problem& problem, Kernels kernels);
  Choice choose_without_workspace(const Problem& problem);
  std::unique_ptr<Plan> build_checked(const Candidate& candidate, const Problem& problem);
  bool passes_once(const std::string& key, const Candidate& candidate, const Problem& problem);
  bool passes_check(const Choice& choice, const Problem& problem);
  BuildContext context() { return {compiler_, workspace_limit()}; }

  Settings settings_;
  Compiler compiler_;
  std::unique_ptr<Queue> check_queue_;  // The application's own queue may be waiting for the application.
  std::array<std::unordered_map<Problem, Selection, ProblemHash>, 2> selections_;  // By Kernels.
  std::unordered_map<std::string, bool> passed_;                                   // By choice and program.
};

}  // namespace tilefit
