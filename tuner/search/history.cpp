#include "tuner/search/history.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace tilefit::search {
namespace {

// The surrogate's time grows with the cube of this.
constexpr std::size_t most_samples = 160;

// A failure is a little worse than the slowest success. Any lower, and failures would drown the small differences.
constexpr double failure_penalty = 1.1;

// One failure says little about its neighbours; it takes several to condemn a region.
constexpr double failure_doubt = 0.5;

void standardize(std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 1e-12;  // The values may all be equal.
  for (const double value : values) squares += (value - mean) * (value - mean);
  for (double& value : values) value = (value - mean) / std::sqrt(squares / count);
}

}  // namespace

void History::add(const Point& point, std::optional<double> cost) {
  results_.push_back({point, failed});
  if (cost && *cost > 0) results_.back().cost = *cost;
  best_cost_ = std::min(best_cost_, results_.back().cost);
}

// The best results show where to look, the latest keep the search from repeating itself, and a random share of the
// others keeps the rest of the grid in view.
std::vector<std::size_t> History::select(Rng& rng) const {
  const auto cheaper = [this](std::size_t left, std::size_t right) {
    return std::pair(results_[left].cost, left) < std::pair(results_[right].cost, right);
  };
  std::vector<std::size_t> chosen(results_.size());
  std::iota(chosen.rbegin(), chosen.rend(), 0);
  if (chosen.size() > most_samples) {
    const std::size_t third = most_samples / 3;
    std::sort(std::next(chosen.begin(), static_cast<std::ptrdiff_t>(third)), chosen.end(), cheaper);
    for (std::size_t i = 2 * third; i < most_samples; ++i)
      std::swap(chosen[i], chosen[i + rng.below(chosen.size() - i)]);
    chosen.resize(most_samples);
  }
  std::sort(chosen.begin(), chosen.end(), cheaper);
  return chosen;
}

Samples History::samples(Rng& rng) const {
  Samples samples;
  double slowest = best_cost_;
  for (const std::size_t index : select(rng)) {
    const auto& [point, cost] = results_[index];
    if (cost != failed) slowest = cost;
    // Squared speed spreads out the good points and presses a heavy tail of slow ones against zero.
    const double speed = best_cost_ / slowest / (cost == failed ? failure_penalty : 1);
    samples.points.push_back(point);
    samples.targets.push_back(-speed * speed);
    samples.doubts.push_back(cost == failed ? failure_doubt : 0);
  }
  standardize(samples.targets);
  return samples;
}

}  // namespace tilefit::search
