// The options that name problems, and the problems that they name.
#pragma once

#include <unordered_set>

#include "apps/input/shared_options.hpp"
#include "kernels/core/attribute.hpp"
#include "tuner/run/weighted_problem.hpp"

namespace tilefit {

// The shared options, these, and then `own`.
std::vector<OptionSpec> problem_options(std::vector<OptionSpec> own = {});

class ProblemSelection {
 public:
  // Whether an attribute such as a bias may be given without a shape, for all shapes.
  enum class Attributes { of_shapes, also_of_families };

  // Reads and checks all that the options say, so that a mistake shows before any work.
  explicit ProblemSelection(const Arguments& arguments, Attributes attributes = Attributes::of_shapes);

  // The problems that were named; else the families, if they were given attributes; else the device's default workload.
  Workload workload_for(const DeviceInfo& device, const Ceilings& ceilings) const;

  // None if problems were named. Else those of the operations and types that can have portfolios on the device.
  std::vector<Problem> families_for(const DeviceInfo& device) const;
  // The workload without the problems that their portfolios serve.
  Workload beside_portfolios(const DeviceInfo& device, const Ceilings& ceilings) const;
  // So many fresh problems of those operations and types. They follow from the seed and the device, and from no
  // measurement.
  Workload random_workload(const DeviceInfo& device, Size count, std::uint64_t seed) const;

  bool names_problems() const { return !named_.empty(); }
  // Whether they are an application's, with how often it calls each.
  bool counts_calls() const { return counts_calls_; }

  // Whether the options leave a stored problem in.
  bool includes(const Problem& problem) const;

 private:
  bool passes_filters(const Problem& problem) const;
  void add_shape(const Arguments& arguments, const std::string& shape, Op op, Type type);

  std::vector<Op> ops_;
  std::vector<Type> types_;
  Math math_ = Math::native;
  // The attributes that were given without a shape, with their values.
  std::vector<std::pair<const Attribute*, std::vector<std::string>>> of_families_;
  Workload named_;
  bool counts_calls_ = false;
  std::unordered_set<Problem, ProblemHash> named_set_;
};

}  // namespace tilefit
