// Chooses a plan for each problem on one device, and keeps it.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <unordered_map>

#include "dispatch/select/checked_plans.hpp"
#include "dispatch/select/selector.hpp"

namespace tilefit {

struct Selection {
  std::shared_ptr<const Plan> plan;
  Candidate candidate;
  ChoiceText text;
  std::string reason;
  std::string prediction;  // As TILEFIT_QUERY_PREDICTION gives it.
  bool is_logged = false;
  bool is_second_best = false;  // With compiling switched off: a kernel that comes before it is not in the cache.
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
    Compiling compiling = Compiling::as_needed;
    std::function<void(const std::string&)> warn;  // Gets a line for each variant whose default is broken here.
  };

  Dispatcher(ProgrammableDevice& device, Settings settings);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  // The reference lasts until the next call.
  const Selection& select(const Problem& problem, Kernels kernels = Kernels::own);
  // The same, but null for a new problem.
  const Selection* selected(const Problem& problem, Kernels kernels);
  // For problems that may never come. Each gets its line when it does.
  void without_log(const std::function<void()>& work);

  void log(const std::string& line) const {
    if (settings_.log) settings_.log(line);
  }

  const Catalog& catalog() const { return settings_.catalog; }
  Size workspace_limit() const { return settings_.workspace_limit.value_or(default_workspace_limit(device())); }
  Compiler& compiler() { return plans_.compiler(); }
  const Compiler& compiler() const { return plans_.compiler(); }
  const std::string& cache_failure() const { return plans_.cache_failure(); }

 private:
  Selection choose(const Problem& problem, Kernels kernels);
  Choice choose_without_workspace(const Problem& problem);
  void note_broken(const Variant& variant, Type type, const Error& error, const Variant& instead);
  const Selection& logged(const Problem& problem, Selection& selection) const;
  const DeviceInfo& device() const { return compiler().device().info(); }

  Settings settings_;
  CheckedPlans plans_;
  std::vector<std::unique_ptr<Selector>> selectors_;  // In the order in which they are asked.
  bool is_quiet_ = false;
  bool has_met_unprepared_ = false;  // In the choice that is being made, or in that of a child.
  // Whose defaults all failed where another variant's worked. They are not tried again.
  std::set<std::pair<const Variant*, Type>> broken_;
  std::array<std::unordered_map<Problem, Selection, ProblemHash>, 2> selections_;  // By Kernels.
};

}  // namespace tilefit
