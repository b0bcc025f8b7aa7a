// Gathers free points to choose a proposal from, each once, with a bounded number of calls to `admits`.
#pragma once

#include <cstddef>
#include <vector>

#include "tuner/search/grid.hpp"
#include "tuner/search/rng.hpp"

namespace tilefit::search {

class Candidates {
 public:
  Candidates(const Grid& grid, Rng& rng) : grid_(grid), rng_(rng) {}

  const std::vector<Point>& points() const { return points_; }

  // Points that differ from `centre` on one to three axes.
  void add_neighbours(const Point& centre);

  // Points from anywhere on the grid.
  void add_scattered();

 private:
  int length(std::size_t axis) const { return static_cast<int>(grid_.axes()[axis].size()); }
  void add(const Point& point);
  void add_along(std::size_t axis, Point point);
  void add_jumps(const Point& centre);

  const Grid& grid_;
  Rng& rng_;
  PointSet met_;
  std::vector<Point> points_;
};

}  // namespace tilefit::search
