// The ways in which two values of an axis can be alike.
#pragma once

#include <cstddef>
#include <vector>

namespace tilefit::search {

// Two points differ in a feature by the distance between their coordinates, counted up to 1.
struct Feature {
  std::size_t axis;
  std::vector<float> coordinates;  // One for each of the axis's values.
  double relevance;                // What the surrogate assumes until the costs say otherwise.
};

std::vector<Feature> features_of(const std::vector<std::vector<int>>& axes);

}  // namespace tilefit::search
