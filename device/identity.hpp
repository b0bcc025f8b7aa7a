// What makes two devices the same, for the purpose of sharing winners.
#pragma once

#include <string>
#include <string_view>

namespace tilefit {

struct Hardware {
  std::string vendor;
  std::string model;
  std::string architecture;  // Empty if unknown.
  int compute_units = 0;
  bool operator==(const Hardware&) const = default;
};

struct Software {
  std::string backend;
  std::string driver;
  std::string compiler;
  bool operator==(const Software&) const = default;
};

// Removes what drivers add to a device's names. `architecture` is the driver's own word for it, if it has one.
Hardware normalise_hardware(std::string_view vendor, std::string_view name, std::string_view architecture,
                            int compute_units);

// Names a physical device by its PCI address, the same in every back end.
std::string pci_unit(unsigned domain, unsigned bus, unsigned device);

// Both identities as one line, for cache keys.
std::string identity_text(const Hardware& hardware, const Software& software);

}  // namespace tilefit
