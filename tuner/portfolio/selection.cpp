#include "tuner/portfolio/selection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/run/budget.hpp"

namespace tilefit {
namespace {

// Each is a program to compile, keep and load.
constexpr size_t most_members = 32;
// In the mean over the shapes.
constexpr double least_gain = 0.0003;
// No shape counts as more than this much slower than its best, even if no member runs it.
constexpr double uncovered_slowdown = 4;
// A loss of this much, in the logarithm of time, counts twice. Users notice one slow shape more than many that lose a
// little.
constexpr double noticed_loss = 0.2;

constexpr auto smaller = [](double a, double b) { return std::min(a, b); };

double weighted(double loss) { return loss * (1 + loss / noticed_loss); }

}  // namespace

// Greedily, and then each member in turn gives its place to a better one, if there is any.
Members select_members(const std::vector<std::span<const double>>& log_times) {
  const size_t shapes = log_times.at(0).size();
  std::vector<double> best(shapes, never);
  for (const auto& config : log_times) std::ranges::transform(best, config, best.begin(), smaller);
  const double uncovered = weighted(std::log(uncovered_slowdown));
  std::vector<std::vector<double>> losses(log_times.size(), std::vector<double>(shapes, uncovered));
  for (size_t config = 0; config < losses.size(); ++config) {
    for (size_t i = 0; i < shapes; ++i) {
      const double loss = log_times[config][i] - best[i];
      if (std::isfinite(loss)) losses[config][i] = std::min(uncovered, weighted(loss));
    }
  }

  Members members{{}, never};
  const auto best_addition = [&] {
    std::vector<double> covered(shapes, uncovered);
    for (const size_t member : members.configs)
      std::ranges::transform(covered, losses[member], covered.begin(), smaller);
    std::pair<double, size_t> least(never, 0);
    for (size_t added = 0; added < losses.size(); ++added) {
      const double sum =
          std::transform_reduce(covered.begin(), covered.end(), losses[added].begin(), 0.0, std::plus{}, smaller);
      least = std::min(least, {sum / static_cast<double>(shapes), added});
    }
    return least;
  };
  while (members.configs.size() < most_members) {
    const auto [with_it, added] = best_addition();
    if (with_it > members.score - least_gain) break;
    members.score = with_it;
    members.configs.push_back(added);
  }
  for (size_t turns = members.configs.size(); turns > 0; --turns) {
    members.configs.erase(members.configs.begin());
    const auto [with_it, added] = best_addition();
    members.score = with_it;
    if (std::ranges::count(members.configs, added) == 0) members.configs.push_back(added);
  }
  for (const double log_time : best)
    members.score += std::isfinite(log_time) ? log_time / static_cast<double>(shapes) : 0;
  return members;
}

}  // namespace tilefit
