// Which member of a portfolio serves which sizes.
#pragma once

#include "apps/report/markup.hpp"
#include "kernels/core/portfolio.hpp"

namespace tilefit::report {

// One for each portfolio, of which the first is unfolded. Empty without a device.
Markup portfolio_maps(const std::vector<Portfolio>& portfolios, const std::optional<DeviceInfo>& device);

}  // namespace tilefit::report
