// What a database knows of each device, sorted for a report.
#pragma once

#include <functional>

#include "apps/report/search_record.hpp"
#include "base/files.hpp"
#include "dispatch/select/catalog.hpp"
#include "kernels/core/portfolio.hpp"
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
  bool is_default = false;
  bool is_tuned = true;          // Whether this very problem has a winner.
  double predicted_seconds = 0;  // If a cost model chose the kernel.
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
  // Over the defaults, each with the number of shapes that `tune` tested it on. 1 for a portfolio that is not used.
  std::vector<std::pair<double, std::int64_t>> portfolio_gains;
  std::optional<DeviceInfo> present;  // If this machine has it.
  std::vector<Portfolio> portfolios;  // Those that serve it here.
};

// Leaves out devices that have no results, and problems that this release does not know. Throws db::Error.
std::vector<DeviceFindings> read_findings(const Path& database,
                                          const std::function<bool(const db::DeviceRow&)>& wanted);

// Gives the devices that this machine has their portfolios, also from the site's database and those built in.
void add_portfolios(std::vector<DeviceFindings>& devices, const Catalog& catalog);

// "gemm f32 split": what the problems of one chart or strip have in common.
std::string family_of(const Problem& problem);

}  // namespace tilefit::report
