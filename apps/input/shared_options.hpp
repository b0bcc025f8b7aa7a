// The options that several commands share: the database and the devices.
#pragma once

#include "apps/input/arguments.hpp"
#include "base/files.hpp"
#include "db/records.hpp"
#include "kernels/registry.hpp"
#include "tuner/measure/ceilings.hpp"
#include "tuner/search/strategy.hpp"

namespace tilefit {

// --db and --json, then `own`.
std::vector<OptionSpec> database_options(std::vector<OptionSpec> own = {});
// Those, and --device.
std::vector<OptionSpec> shared_options(std::vector<OptionSpec> own = {});

OptionSpec strategy_option();
StrategyKind selected_strategy(const Arguments& arguments);

Kernels selected_kernels(const Arguments& arguments, Kernels by_default = Kernels::any);
// Without the option, TILEFIT_KERNELS decides, as it does in the library.
Kernels kernels_of_application(const Arguments& arguments);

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
class StoredDeviceFilter {
 public:
  explicit StoredDeviceFilter(const std::vector<std::string>& selectors);

  bool operator()(const db::DeviceRow& row) const;
  // Of those that have named none of the devices so far.
  void warn_of_idle_selectors() const;

 private:
  struct Selector {
    std::string text;
    std::vector<DeviceInfo> present;
    mutable bool has_matched = false;
  };

  std::vector<Selector> selectors_;
};

}  // namespace tilefit
