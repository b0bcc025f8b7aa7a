#include "tuner/search/acquisition.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tilefit::search {
namespace {

// Bounds the time of a proposal on a domain with many long axes.
constexpr std::size_t most_candidates = 700;

double expected_improvement(const Prediction& prediction, double goal) {
  const double score = (goal - prediction.mean) / prediction.deviation;
  const double below = std::erfc(-score / std::numbers::sqrt2) / 2;
  const double density = std::exp(-score * score / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return prediction.deviation * (score * below + density);
}

}  // namespace

std::optional<Point> most_promising(Candidates& candidates, const Surrogate& surrogate, double goal, int climbs) {
  if (candidates.points().empty()) return std::nullopt;
  constexpr double visited = -1;
  Point best = candidates.points().front();
  double best_score = visited;
  std::vector<double> scores;
  for (int climb = 0;; ++climb) {
    for (const Prediction& prediction : surrogate.predict(std::span(candidates.points()).subspan(scores.size()))) {
      scores.push_back(expected_improvement(prediction, goal));
    }
    const auto top = std::max_element(scores.begin(), scores.end());
    const Point point = candidates.points()[top - scores.begin()];
    if (*top > best_score) {
      best_score = *top;
      best = point;
    }
    if (climb == climbs || scores.size() >= most_candidates) return best;
    *top = visited;  // The next climb starts from the best point whose neighbours are still unknown.
    candidates.add_neighbours(point);
  }
}

}  // namespace tilefit::search
