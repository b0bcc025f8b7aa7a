#include "tuner/search/grid.hpp"

#include <stdexcept>
#include <string>

namespace tilefit::search {

void Grid::take(const Point& point) {
  if (point.size() != axes().size()) {
    throw std::invalid_argument("search: a point has " + std::to_string(point.size()) + " indices but the domain has " +
                                std::to_string(axes().size()) + " axes");
  }
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    if (point[axis] < 0 || std::cmp_greater_equal(point[axis], axes()[axis].size())) {
      throw std::invalid_argument("search: index " + std::to_string(point[axis]) + " is outside axis " +
                                  std::to_string(axis) + ", which has " + std::to_string(axes()[axis].size()) +
                                  " values");
    }
  }
  taken_.insert(point);
}

void Grid::draw(Rng& rng, Point& point) const {
  point.resize(axes().size());
  for (std::size_t axis = 0; axis < point.size(); ++axis)
    point[axis] = static_cast<int>(rng.below(axes()[axis].size()));
}

}  // namespace tilefit::search
