// A domain, and which of its points are already taken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_set>
#include <utility>

#include "tuner/search/rng.hpp"
#include "tuner/search/strategy.hpp"

namespace tilefit::search {

struct PointHash {
  std::size_t operator()(const Point& point) const noexcept {
    std::uint64_t bits = 0;
    for (const int index : point) bits = bits * 1000003U + static_cast<std::uint64_t>(index);
    return mix(bits);
  }
};

using PointSet = std::unordered_set<Point, PointHash>;

class Grid {
 public:
  explicit Grid(Domain domain) : domain_(std::move(domain)) {}

  const std::vector<std::vector<int>>& axes() const { return domain_.axes; }
  bool admits(const Point& point) const { return !domain_.admits || domain_.admits(point); }
  bool is_taken(const Point& point) const { return taken_.contains(point); }
  bool is_free(const Point& point) const { return !is_taken(point) && admits(point); }

  // Throws std::invalid_argument for a point that does not lie on the grid.
  void take(const Point& point);

  // Overwrites `point` with a uniform draw, admitted or not. No axis may be empty.
  void draw(Rng& rng, Point& point) const;

 private:
  Domain domain_;
  PointSet taken_;
};

}  // namespace tilefit::search
