// The ratios that a report sets side by side, problem by problem.
#pragma once

#include "apps/report/charts.hpp"
#include "apps/report/findings.hpp"

namespace tilefit::report {

// The time of the problem's fastest peer over ours; 0 if none ran.
double ratio_to_best_peer(const ProblemFindings& found);

// That ratio, with tuned and untuned shapes apart.
std::vector<Strip> against_peers(const std::vector<DeviceFindings>& devices);
// The default's time over ours, likewise.
std::vector<Strip> against_defaults(const std::vector<DeviceFindings>& devices);
// The speed of another device's winners over that of the device's own choice.
std::vector<Strip> guests_against_hosts(const std::vector<DeviceFindings>& devices);
// The speed through OpenCL over that through CUDA, on the same hardware.
std::vector<Strip> opencl_against_cuda(const std::vector<DeviceFindings>& devices);

}  // namespace tilefit::report
