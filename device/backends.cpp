#include "device/backends.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "device/cuda/discovery.hpp"
#include "device/driver_scope.hpp"
#include "device/opencl/discovery.hpp"

namespace tilefit {
namespace {

struct Backend {
  std::string_view name;
  void (*list)(Inventory&);
  std::unique_ptr<ProgrammableDevice> (*open)(const DeviceInfo&);
  std::unique_ptr<ProgrammableDevice> (*open_compiler)(const DeviceInfo&);
};

// Where two reach one device, the first is preferred.
constexpr std::array backends{
#ifdef TILEFIT_HAS_CUDA
    Backend{"cuda", cuda::list_devices, cuda::open_device, cuda::open_compiler},
#endif
    Backend{"opencl", opencl::list_devices, opencl::open_device, opencl::open_device},
};

bool names(const std::string& selector, const DeviceInfo& device) {
  if (selector == "gpu" || selector == "cpu") return selector == name_of(device.kind);
  return selector == device.id || selector == device.software.backend || contains(lower_case(device.name), selector);
}

std::unique_ptr<ProgrammableDevice> open_by(decltype(Backend::open) Backend::*open, const std::string& selector,
                                            Treatment treatment) {
  const std::vector<DeviceInfo> selected = select_devices(list_devices(treatment), selector);
  const auto gpu = std::ranges::find(selected, DeviceKind::gpu, &DeviceInfo::kind);
  const DeviceInfo& info = gpu != selected.end() ? *gpu : selected.front();
  const Backend& backend = *std::ranges::find(backends, info.software.backend, &Backend::name);
  std::unique_ptr<ProgrammableDevice> device;
  start_drivers([&] { device = (backend.*open)(info); });
  return device;
}

}  // namespace

Inventory list_devices(Treatment treatment) {
  Inventory inventory;
  start_drivers([&] {
    for (const Backend& backend : backends) {
      try {
        backend.list(inventory);
      } catch (const Error& error) {
        inventory.unusable.push_back({std::string(backend.name), error.what()});
      }
    }
  });
  for (DeviceInfo& device : inventory.devices) device = treated(std::move(device), treatment);
  return inventory;
}

std::vector<DeviceInfo> select_devices(const Inventory& inventory, const std::string& selector) {
  std::vector<DeviceInfo> selected;
  std::string instead;
  for (const DeviceInfo& device : inventory.devices) {
    if (names(lower_case(trim(selector)), device)) selected.push_back(device);
    instead += fmt::format("; there is {} ({})", device.id, device.name);
  }
  if (!selected.empty()) return selected;
  for (const Unusable& unusable : inventory.unusable) {
    instead += fmt::format("; {}: {}", unusable.what, unusable.reason);
  }
  if (selector.empty()) fail(Fault::no_device, "no usable device{}", instead);
  fail(Fault::no_device, "no device matches '{}'{}", printable(selector), instead);
}

std::unique_ptr<ProgrammableDevice> open_device(const std::string& selector, Treatment treatment) {
  return open_by(&Backend::open, selector, treatment);
}

std::unique_ptr<ProgrammableDevice> open_compiler(const std::string& selector) {
  return open_by(&Backend::open_compiler, selector, usual_treatment());
}

std::string_view name_of(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::gpu: return "gpu";
    case DeviceKind::cpu: return "cpu";
    case DeviceKind::accelerator: break;
  }
  return "accelerator";
}

}  // namespace tilefit
