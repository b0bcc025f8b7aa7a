// What a database knows of each device, sorted for a report.
#pragma once

#include <functional>

#include "apps/report/search_record.hpp"
#include "base/files.hpp"
#include "tuner/measure/ceilings.hpp"

namespace tilefit::report {

// Stored numbers may be anything. Times, rates and ratios that pass this can be drawn.
constexpr bool is_plausible(double value) { return value > 1e-12 && value < 1e12; }

struct Timing {
  double seconds = 0;  // 0 if it failed.
  double ratio = 0;    // Over ours, in the same rounds.
  std::string detail;
};

// From `bench` where that has timed it, and else from the final round of tuning.
struct ProblemFindings {
  Problem problem;
  std::string kernel;
  double seconds = 0;
  bool is_tuned = true;  // Whether a winner ran, and no default.
  std::optional<Timing> untuned;
  std::map<std::string, Timing> peers;
  std::map<std::string, Timing> foreign_winners;
};

struct DeviceFindings {
  db::DeviceRow row;
  std::string label;
  Ceilings ceilings;
  std::map<db::ProblemRow, ProblemFindings> problems;
  SearchRecord search;
};

// Leaves out devices that have no results, and problems that this release does not know. Throws db::Error.
std::vector<DeviceFindings> read_findings(const Path& database,
                                          const std::function<bool(const db::DeviceRow&)>& wanted);

// "gemm f32 split": what the problems of one chart or strip have in common.
std::string family_of(const Problem& problem);

}  // namespace tilefit::report
