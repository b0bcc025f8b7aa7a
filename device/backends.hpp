// Finds, names and opens devices, across all back ends.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/portable.hpp"

namespace tilefit {

struct Unusable {
  std::string what;  // A back end, a platform or a device.
  std::string reason;
};

struct Inventory {
  std::vector<DeviceInfo> devices;
  std::vector<Unusable> unusable;
};

Inventory list_devices(Treatment treatment = usual_treatment());

// The devices that a selector names: an id, a back end, "gpu", "cpu" or a part of the name. An empty one names all.
// Throws Fault::no_device, with what there is instead, if it names none.
std::vector<DeviceInfo> select_devices(const Inventory& inventory, const std::string& selector);

// Opens the first device that the selector names, a GPU before any other kind.
std::unique_ptr<ProgrammableDevice> open_device(const std::string& selector, Treatment treatment = usual_treatment());
// The same, only to build plans and cache their programs. Where the back end allows, it takes no context on the device,
// and then cannot run them.
std::unique_ptr<ProgrammableDevice> open_compiler(const std::string& selector);

std::string_view name_of(DeviceKind kind);

}  // namespace tilefit
