// The options that several commands share: the database, the devices and the problems.
#pragma once

#include "apps/input/arguments.hpp"
#include "db/records.hpp"
#include "device/files.hpp"
#include "kernels/registry.hpp"
#include "tuner/measure/ceilings.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/weighted_problem.hpp"

namespace tilefit {

// --db and --json, then `own`.
std::vector<OptionSpec> database_options(std::vector<OptionSpec> own = {});
// Those, and --device.
std::vector<OptionSpec> shared_options(std::vector<OptionSpec> own = {});
// Those, and the options that name problems.
std::vector<OptionSpec> problem_options(std::vector<OptionSpec> own = {});

OptionSpec strategy_option();
StrategyKind selected_strategy(const Arguments& arguments);

Kernels selected_kernels(const Arguments& arguments, Kernels by_default = Kernels::any);

// Empty if neither the option nor the environment names one.
Path database_path(const Arguments& arguments);
// Throws instead.
Path writable_database_path(const Arguments& arguments);
// That database, and the site's.
std::vector<Path> database_paths(const Arguments& arguments);

// Empty if no database has them.
Ceilings stored_ceilings(const Arguments& arguments, const DeviceInfo& device);

// All usable devices if none is named.
std::vector<DeviceInfo> selected_devices(const Arguments& arguments);

// Whether the selectors, if there are any, name a stored device. That need not be present, so a selector may also be
// its back end, or a part of its stored name.
std::function<bool(const db::DeviceRow&)> stored_device_filter(std::vector<std::string> selectors);

class ProblemSelection {
 public:
  // Reads and checks all that the options say, so that a mistake shows before any work.
  explicit ProblemSelection(const Arguments& arguments);

  // The problems that were named; else the device's default workload.
  Workload workload_for(const DeviceInfo& device, const Ceilings& ceilings) const;

  bool names_problems() const { return !named_.empty(); }

  // Whether the options leave a stored problem in.
  bool includes(const Problem& problem) const;

 private:
  bool passes_filters(const Problem& problem) const;
  void add_shape(const Arguments& arguments, const std::string& shape, Op op, Type type);

  std::vector<Op> ops_;
  std::vector<Type> types_;
  Math math_ = Math::native;
  Workload named_;
};

}  // namespace tilefit
