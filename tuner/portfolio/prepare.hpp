// Compiles the portfolios that serve a device into a cache, on all processors, and checks them there.
#pragma once

#include "dispatch/select/catalog.hpp"
#include "tuner/tune.hpp"

namespace tilefit {

struct PreparedFamily {
  Problem family;
  Origin origin;
  int members = 0;
  std::string failure;  // Of the first that is not ready.
};

// Takes the worker, the jobs, the cache, the registry and `warn` from the settings. It passes over a family that has no
// portfolio. A family may have optional attributes, such as a bias, and its programs then have those.
void prepare_portfolios(const DeviceInfo& device, const Catalog& catalog, const std::vector<Problem>& families,
                        const TuneSettings& settings, const std::function<void(const PreparedFamily&)>& report);

}  // namespace tilefit
