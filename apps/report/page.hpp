// The report as one HTML page that needs nothing else, or its first chart as an SVG file.
#pragma once

#include "apps/report/findings.hpp"
#include "apps/report/markup.hpp"

namespace tilefit::report {

Markup page_of(const std::vector<DeviceFindings>& devices);
// Empty if `bench` has timed no peer.
Markup headline_chart(const std::vector<DeviceFindings>& devices, bool is_alone);

}  // namespace tilefit::report
