// The problems and configs on which each of our variants shows that it works on a device.
#pragma once

#include "kernels/registry.hpp"

namespace tilefit {

struct VariantCheck {
  Problem problem;
  Choice choice;
};

// In each type that the variant takes there: its default on an aligned problem with the usual attributes, and its last
// suggestion on an unaligned batch with the other attributes. None if it does not run on the device.
std::vector<VariantCheck> checks_of(const Variant& variant, const Registry& registry, const DeviceInfo& device);

}  // namespace tilefit
