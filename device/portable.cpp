#include "device/portable.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "device/architecture.hpp"

namespace tilefit {

Treatment treatment_named(const std::string& value) {
  require(value.empty() || value == "0" || value == "1", "TILEFIT_PORTABLE is '{}'; give 0 or 1", printable(value));
  return value == "1" ? Treatment::portable : Treatment::native;
}

Treatment usual_treatment() { return treatment_named(environment("TILEFIT_PORTABLE")); }

// It names what stays, so that a capability that is added later is left out.
DeviceInfo treated(DeviceInfo device, Treatment treatment) {
  if (treatment == Treatment::native) return device;
  const Hardware& hardware = device.hardware;
  return with_capabilities(
      {.id = device.id,
       .name = device.name + " (portable)",
       .platform = device.platform,
       .kind = device.kind,
       .hardware = {"portable", hardware.vendor + ' ' + hardware.model, "", hardware.compute_units},
       .software = device.software,
       .unit = device.unit,
       .max_group_size = device.max_group_size,
       .vector_bytes = device.vector_bytes,
       .local_bytes = device.local_bytes,
       .pool_bytes = device.local_bytes,
       .memory_bytes = device.memory_bytes,
       .max_allocation = device.max_allocation,
       .has_f64 = device.has_f64,
       .cuda_capability = device.cuda_capability,
       .links_at_launch = device.links_at_launch,
       .needs_turns = device.needs_turns,
       .cuts_loops_short = device.cuts_loops_short,
       .max_launch_items = device.max_launch_items,
       .is_portable = true,
       .language_option = device.language_option,
       .has_device_atomics = device.has_device_atomics});
}

}  // namespace tilefit
