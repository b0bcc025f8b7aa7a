// One device's part of a report.
#pragma once

#include "apps/report/findings.hpp"
#include "apps/report/markup.hpp"

namespace tilefit::report {

Markup device_section(const DeviceFindings& device);

}  // namespace tilefit::report
