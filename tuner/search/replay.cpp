#include "tuner/search/replay.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "tuner/search/grid.hpp"

namespace tilefit {
namespace {

constexpr double good_enough = 0.95;

using Axes = std::vector<std::vector<int>>;
using Costs = std::unordered_map<Point, double, search::PointHash>;

[[noreturn]] void refuse(const std::string& reason) { throw std::invalid_argument("replay: " + reason); }

std::string row_name(std::size_t row) { return "config " + std::to_string(row + 1); }

void check_rows(const Landscape& landscape) {
  const auto& [configs, costs] = landscape;
  if (configs.empty()) refuse("the landscape has no configs");
  if (configs.size() != costs.size()) {
    refuse(std::to_string(configs.size()) + " configs but " + std::to_string(costs.size()) + " costs");
  }
  for (std::size_t row = 0; row < configs.size(); ++row) {
    if (configs[row].size() != configs[0].size()) {
      refuse(row_name(row) + " has " + std::to_string(configs[row].size()) + " values but the first has " +
             std::to_string(configs[0].size()));
    }
    if (std::isfinite(costs[row]) && costs[row] <= 0) refuse(row_name(row) + " has a cost that is not positive");
  }
}

double best_cost(const Landscape& landscape) {
  double best = std::numeric_limits<double>::infinity();
  for (const double cost : landscape.costs) {
    if (std::isfinite(cost)) best = std::min(best, cost);
  }
  if (!std::isfinite(best)) refuse("no config has a finite cost");
  return best;
}

Axes axes_of(const Landscape& landscape) {
  Axes axes;
  for (std::size_t axis = 0; axis < landscape.configs[0].size(); ++axis) {
    std::set<int> values;
    for (const auto& config : landscape.configs) values.insert(config[axis]);
    axes.emplace_back(values.begin(), values.end());
  }
  return axes;
}

Costs costs_by_point(const Landscape& landscape, const Axes& axes) {
  Costs costs;
  for (std::size_t row = 0; row < landscape.configs.size(); ++row) {
    Point point(axes.size());
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const auto found = std::lower_bound(axes[axis].begin(), axes[axis].end(), landscape.configs[row][axis]);
      point[axis] = static_cast<int>(found - axes[axis].begin());
    }
    if (!costs.emplace(point, landscape.costs[row]).second) refuse(row_name(row) + " repeats an earlier config");
  }
  return costs;
}

int evaluations_to_reach(double target, Strategy& strategy, const Costs& costs) {
  for (int evaluations = 1;; ++evaluations) {
    const std::optional<Point> point = strategy.propose();
    if (!point) refuse("the configs are too small a share of their parameters' combinations for the search to find");
    const double cost = costs.at(*point);
    if (std::isfinite(cost) && cost <= target) return evaluations;
    strategy.observe(*point, std::isfinite(cost) ? std::optional(cost) : std::nullopt);
  }
}

double quantile(std::vector<int> values, double share) {
  std::sort(values.begin(), values.end());
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return values[below] + (position - static_cast<double>(below)) * (values[above] - values[below]);
}

}  // namespace

ReplayResult replay(const Landscape& landscape, StrategyKind kind, int seeds, std::uint64_t first_seed) {
  if (seeds < 1) refuse("needs at least one seed, not " + std::to_string(seeds));
  check_rows(landscape);
  const double target = best_cost(landscape) / good_enough;
  const Axes axes = axes_of(landscape);
  const Costs costs = costs_by_point(landscape, axes);
  const Domain domain{axes, [&costs](const Point& point) { return costs.contains(point); }};

  std::vector<int> evaluations;
  evaluations.reserve(seeds);
  for (int run = 0; run < seeds; ++run) {
    evaluations.push_back(evaluations_to_reach(target, *make_strategy(kind, domain, first_seed + run), costs));
  }
  return {quantile(evaluations, 0.5), quantile(evaluations, 0.9), evaluations};
}

}  // namespace tilefit
