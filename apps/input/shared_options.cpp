#include "apps/input/shared_options.hpp"

#include <algorithm>

#include "device/backends.hpp"
#include "device/error.hpp"
#include "device/text.hpp"
#include "dispatch/catalog.hpp"
#include "dispatch/stored.hpp"

namespace tilefit {
std::vector<OptionSpec> database_options(std::vector<OptionSpec> own) {
  own.insert(own.begin(), {{"db", "PATH", "The database; else TILEFIT_DB, else tilefit/tuning.db under XDG_DATA_HOME"},
                           {"json", "", "Print JSON"}});
  return own;
}

std::vector<OptionSpec> shared_options(std::vector<OptionSpec> own) {
  own.insert(own.begin(),
             {"device", "ID", "An id such as cuda:0, a back end, a part of a name, gpu or cpu; repeatable", true});
  return database_options(std::move(own));
}

OptionSpec strategy_option() { return {"strategy", "NAME", "model (the default), random or exhaustive"}; }

StrategyKind selected_strategy(const Arguments& arguments) {
  const std::string name = arguments.text("strategy").value_or("model");
  if (const std::optional<StrategyKind> kind = parse_strategy(name)) return *kind;
  fail(Fault::invalid_argument, "--strategy is '{}'; give model, random or exhaustive", printable(name));
}

Kernels selected_kernels(const Arguments& arguments, Kernels by_default) {
  const std::optional<std::string> name = arguments.text("kernels");
  if (!name) return by_default;
  require(name == "own" || name == "any", "--kernels is '{}'; give own or any", printable(*name));
  return name == "own" ? Kernels::own : Kernels::any;
}

Path database_path(const Arguments& arguments) { return arguments.text("db").value_or(default_database_path()); }

Path writable_database_path(const Arguments& arguments) {
  Path path = database_path(arguments);
  require(!path.empty(), "there is no home folder for the database; name one with --db or TILEFIT_DB");
  return path;
}

std::vector<Path> database_paths(const Arguments& arguments) {
  return {database_path(arguments), environment("TILEFIT_SITE_DB")};
}

Ceilings stored_ceilings(const Arguments& arguments, const DeviceInfo& device) {
  return load_catalog(database_paths(arguments)).ceilings_of(device);
}

std::vector<DeviceInfo> selected_devices(const Arguments& arguments) {
  const Inventory inventory = list_devices();
  std::vector<DeviceInfo> devices;
  for (const std::string& selector : arguments.has("device") ? arguments.all("device") : std::vector<std::string>{""}) {
    try {
      for (DeviceInfo& device : select_devices(inventory, selector)) {
        if (std::ranges::count(devices, device.id, &DeviceInfo::id) == 0) devices.push_back(std::move(device));
      }
    } catch (const Error& error) {
      throw Error(inventory.devices.empty() ? Fault::no_device : Fault::invalid_argument, error.what());
    }
  }
  return devices;
}

std::function<bool(const db::DeviceRow&)> stored_device_filter(std::vector<std::string> selectors) {
  std::vector<DeviceInfo> present;
  const Inventory inventory = selectors.empty() ? Inventory{} : list_devices();
  for (std::string& selector : selectors) {
    selector = lower_case(selector);
    try {
      std::ranges::move(select_devices(inventory, selector), std::back_inserter(present));
    } catch (const Error&) {
      // It may still name a stored one.
    }
  }
  return [selectors, present](const db::DeviceRow& row) {
    const auto names = [&](const std::string& selector) {
      return selector == row.backend || contains(lower_case(row.name), selector);
    };
    const auto is = [&](const DeviceInfo& device) { return has_backend_of(row, device); };
    return selectors.empty() || std::ranges::any_of(selectors, names) || std::ranges::any_of(present, is);
  };
}

}  // namespace tilefit
