#include "apps/input/shared_options.hpp"

#include <algorithm>

#include "apps/output/text_output.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "dispatch/select/catalog.hpp"
#include "dispatch/select/stored.hpp"

namespace tilefit {
namespace {

Kernels kernels_named(const std::string& name, std::string_view setting) {
  require(name == "own" || name == "any", "{} is '{}'; give own or any", setting, printable(name));
  return name == "own" ? Kernels::own : Kernels::any;
}

}  // namespace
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
  return name ? kernels_named(*name, "--kernels") : by_default;
}

Kernels kernels_of_application(const Arguments& arguments) {
  const std::string name = environment("TILEFIT_KERNELS");
  return arguments.has("kernels") || name.empty() ? selected_kernels(arguments)
                                                  : kernels_named(name, "TILEFIT_KERNELS");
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

StoredDeviceFilter::StoredDeviceFilter(const std::vector<std::string>& selectors) {
  const Inventory inventory = selectors.empty() ? Inventory{} : list_devices();
  for (const std::string& text : selectors) {
    Selector& selector = selectors_.emplace_back(Selector{lower_case(text)});
    try {
      selector.present = select_devices(inventory, text);
    } catch (const Error&) {
      // It may still name a stored one.
    }
  }
}

bool StoredDeviceFilter::operator()(const db::DeviceRow& row) const {
  bool is_named = selectors_.empty();
  for (const Selector& selector : selectors_) {
    if (selector.text == row.backend || contains(lower_case(row.name), selector.text) ||
        std::ranges::any_of(selector.present, [&](const DeviceInfo& device) { return has_backend_of(row, device); }))
      is_named = selector.has_matched = true;
  }
  return is_named;
}

void StoredDeviceFilter::warn_of_idle_selectors() const {
  for (const Selector& selector : selectors_) {
    if (!selector.has_matched) warn(fmt::format("--device '{}' names no stored device", selector.text));
  }
}

}  // namespace tilefit
