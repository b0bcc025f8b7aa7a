// Finds the free point from which the surrogate expects the greatest improvement.
#pragma once

#include <optional>
#include <vector>

#include "tuner/search/grid.hpp"
#include "tuner/search/rng.hpp"
#include "tuner/search/surrogate.hpp"

namespace tilefit::search {

// Scores `scattered` and the neighbours of `centres`, then climbs from the best of them. `incumbent` is the target to
// beat. Nothing if no free point was met.
std::optional<Point> most_promising(const Grid& grid, const Surrogate& surrogate, double incumbent,
                                    const std::vector<Point>& centres, const std::vector<Point>& scattered, Rng& rng);

}  // namespace tilefit::search
