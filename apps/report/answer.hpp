// What a report opens with: how each device does against other libraries and against the defaults.
#pragma once

#include <vector>

#include "apps/report/findings.hpp"

namespace tilefit::report {

// The first row holds the headings. Each device has a row for its untuned shapes, and one for those that were tuned.
std::vector<std::vector<std::string>> answer_rows(const std::vector<DeviceFindings>& devices);

}  // namespace tilefit::report
