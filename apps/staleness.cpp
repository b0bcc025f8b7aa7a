#include "apps/staleness.hpp"

#include "base/error.hpp"
#include "dispatch/select/stored.hpp"

namespace tilefit {

const DeviceInfo* device_of(const db::DeviceRow& stored, const std::vector<DeviceInfo>& devices) {
  const DeviceInfo* found = nullptr;
  for (const DeviceInfo& device : devices) {
    if (device.hardware != hardware_of(stored)) continue;
    if (device.software == software_of(stored)) return &device;
    if (found == nullptr) found = &device;
  }
  return found;
}

std::string staleness_of(const Catalog& catalog, const db::DeviceRow& stored, const db::ProblemRow& problem,
                         const db::ChoiceRow& choice, const DeviceInfo* device) {
  if (device != nullptr && catalog.quarantine_of(problem, choice, *device) != nullptr) return "it is in quarantine";
  try {
    if (source_hash_of(choice_of(built_in_variants(), choice), stored.backend) != choice.source_hash) {
      return "its kernel has changed";
    }
  } catch (const Error& error) {
    return error.what();
  }
  return device != nullptr && device->software != software_of(stored) ? "the driver has changed" : "";
}

}  // namespace tilefit
