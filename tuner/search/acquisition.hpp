// Finds the free point from which the surrogate expects the greatest improvement.
#pragma once

#include <optional>

#include "tuner/search/candidates.hpp"
#include "tuner/search/surrogate.hpp"

namespace tilefit::search {

// Scores the candidates by how far below `goal` their target is expected to fall, and up to `climbs` times adds the
// neighbours of the best one. Nothing if there are no candidates.
std::optional<Point> most_promising(Candidates& candidates, const Surrogate& surrogate, double goal, int climbs);

}  // namespace tilefit::search
