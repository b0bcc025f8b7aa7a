#include "tuner/search/candidates.hpp"

#include <algorithm>

namespace tilefit::search {
namespace {

constexpr int values_per_axis = 8;
constexpr std::size_t jump_count = 24;
constexpr int jump_attempts = 150;
constexpr std::size_t scattered_count = 48;
constexpr int scatter_attempts = 2000;

}  // namespace

void Candidates::add_neighbours(const Point& centre) {
  for (std::size_t axis = 0; axis < centre.size(); ++axis) add_along(axis, centre);
  if (!centre.empty()) add_jumps(centre);
}

void Candidates::add_scattered() {
  const std::size_t enough = points_.size() + scattered_count;
  Point point;
  for (int attempt = 0; attempt < scatter_attempts && points_.size() < enough; ++attempt) {
    grid_.draw(rng_, point);
    add(point);
  }
}

void Candidates::add(const Point& point) {
  if (grid_.is_free(point) && met_.insert(point).second) points_.push_back(point);
}

// Every value of a short axis; the two adjacent ones and a sample of a long one.
void Candidates::add_along(std::size_t axis, Point point) {
  const int own = point[axis];
  for (int i = 0; i < std::min(length(axis), values_per_axis); ++i) {
    if (length(axis) <= values_per_axis) {
      point[axis] = i;
    } else if (i < 2) {
      point[axis] = std::clamp(i == 0 ? own - 1 : own + 1, 0, length(axis) - 1);
    } else {
      point[axis] = static_cast<int>(rng_.below(length(axis)));
    }
    add(point);
  }
}

// Rules tie axes together, so some points are only reached by changing two or three at once.
void Candidates::add_jumps(const Point& centre) {
  const std::size_t enough = points_.size() + jump_count;
  Point point;
  for (int attempt = 0; attempt < jump_attempts && points_.size() < enough; ++attempt) {
    point = centre;
    for (int change = 0; change < 2 + attempt % 2; ++change) {
      const std::size_t axis = rng_.below(point.size());
      const int adjacent = point[axis] + (rng_.below(2) == 0 ? -1 : 1);
      const bool on_axis = adjacent >= 0 && adjacent < length(axis);
      point[axis] = on_axis ? adjacent : static_cast<int>(rng_.below(length(axis)));
    }
    add(point);
  }
}

}  // namespace tilefit::search
