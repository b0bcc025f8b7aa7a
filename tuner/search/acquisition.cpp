#include "tuner/search/acquisition.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tilefit::search {
namespace {

constexpr int climbs = 6;
constexpr int jumps = 24;
constexpr int values_per_axis = 8;
constexpr double margin = 0;

double expected_improvement(const Prediction& prediction, double incumbent) {
  const double score = (incumbent - margin - prediction.mean) / prediction.deviation;
  const double below = std::erfc(-score / std::numbers::sqrt2) / 2;
  const double density = std::exp(-score * score / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return prediction.deviation * (score * below + density);
}

// The free points met so far, each once.
class Candidates {
 public:
  Candidates(const Grid& grid, Rng& rng) : grid_(grid), rng_(rng) {}

  const std::vector<Point>& points() const { return points_; }

  void add(const Point& point) {
    if (!met_.contains(point) && grid_.is_free(point)) {
      met_.insert(point);
      points_.push_back(point);
    }
  }

  void add_neighbours(const Point& centre) {
    for (std::size_t axis = 0; axis < centre.size(); ++axis) add_along(axis, centre);
    if (!centre.empty()) add_jumps(centre);
  }

 private:
  int length(std::size_t axis) const { return static_cast<int>(grid_.axes()[axis].size()); }

  // Every value of a short axis; the two adjacent ones and a sample of a long one.
  void add_along(std::size_t axis, Point point) {
    const int own = point[axis];
    for (int i = 0; i < std::min(length(axis), values_per_axis); ++i) {
      if (length(axis) <= values_per_axis) {
        point[axis] = i;
      } else if (i < 2) {
        point[axis] = std::clamp(own + 2 * i - 1, 0, length(axis) - 1);
      } else {
        point[axis] = static_cast<int>(rng_.below(length(axis)));
      }
      add(point);
    }
  }

  // Rules tie axes together, so some points are only reached by changing two or three at once.
  void add_jumps(const Point& centre) {
    const std::size_t enough = points_.size() + jumps;
    Point point;
    for (int attempt = 0; attempt < 6 * jumps && points_.size() < enough; ++attempt) {
      point = centre;
      for (int change = 0; change < 2 + attempt % 2; ++change) {
        const std::size_t axis = rng_.below(point.size());
        const int adjacent = point[axis] + (rng_.below(2) == 0 ? -1 : 1);
        const bool step = adjacent >= 0 && adjacent < length(axis);
        point[axis] = step ? adjacent : static_cast<int>(rng_.below(length(axis)));
      }
      add(point);
    }
  }

  const Grid& grid_;
  Rng& rng_;
  PointSet met_;
  std::vector<Point> points_;
};

}  // namespace

std::optional<Point> most_promising(const Grid& grid, const Surrogate& surrogate, double incumbent,
                                    const std::vector<Point>& centres, const std::vector<Point>& scattered, Rng& rng) {
  Candidates candidates(grid, rng);
  for (const Point& point : scattered) candidates.add(point);
  for (const Point& centre : centres) candidates.add_neighbours(centre);

  std::optional<Point> best;
  double best_score = -1;
  std::vector<double> scores;
  for (int climb = 0; !candidates.points().empty(); ++climb) {
    for (const Prediction& prediction : surrogate.predict(std::span(candidates.points()).subspan(scores.size()))) {
      scores.push_back(expected_improvement(prediction, incumbent));
    }
    const auto top = std::max_element(scores.begin(), scores.end());
    const Point point = candidates.points()[top - scores.begin()];
    if (*top > best_score) {
      best_score = *top;
      best = point;
    }
    if (climb == climbs) break;
    *top = -1;  // The next climb starts from the best point whose neighbours are still unknown.
    candidates.add_neighbours(point);
  }
  return best;
}

}  // namespace tilefit::search
