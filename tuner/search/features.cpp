#include "tuner/search/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace tilefit::search {
namespace {

constexpr double switch_relevance = 0.15;
constexpr double magnitude_relevance = 0.4;
constexpr double identity_relevance = 0.04;
constexpr double alignment_relevance = 0.1;

std::vector<float> positions(const std::vector<int>& values) {
  std::vector<float> coordinates(values.size());
  std::iota(coordinates.begin(), coordinates.end(), 0.0F);
  return coordinates;
}

// Sizes act through ratios. An axis that reaches zero has no ratios, so there the order is all that counts.
std::vector<float> magnitudes(const std::vector<int>& values) {
  if (*std::min_element(values.begin(), values.end()) <= 0) return positions(values);
  std::vector<float> coordinates(values.size());
  std::transform(values.begin(), values.end(), coordinates.begin(),
                 [](int value) { return static_cast<float>(std::log2(value)); });
  return coordinates;
}

// Hardware comes in powers of two, so 64 may resemble 96 more than it resembles 63.
std::vector<float> alignments(const std::vector<int>& values) {
  std::vector<float> coordinates(values.size());
  std::transform(values.begin(), values.end(), coordinates.begin(), [](int value) {
    return value == 0 ? 0.0F : static_cast<float>(std::countr_zero(static_cast<unsigned>(value)));
  });
  return coordinates;
}

std::vector<float> scaled_to_unit(std::vector<float> coordinates) {
  const auto [lowest, highest] = std::minmax_element(coordinates.begin(), coordinates.end());
  const float origin = *lowest;
  const float span = *highest - origin;
  for (float& coordinate : coordinates) coordinate = span > 0 ? (coordinate - origin) / span : 0;
  return coordinates;
}

}  // namespace

std::vector<Feature> features_of(const std::vector<std::vector<int>>& axes) {
  std::vector<Feature> features;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::vector<int>& values = axes[axis];
    if (values.size() == 2) features.push_back({axis, positions(values), switch_relevance});
    if (values.size() <= 2) continue;
    features.push_back({axis, scaled_to_unit(magnitudes(values)), magnitude_relevance});
    features.push_back({axis, positions(values), identity_relevance});
    const std::vector<float> alignment = alignments(values);
    // Where alignment rises with the value, it only repeats the magnitude.
    if (!std::is_sorted(alignment.begin(), alignment.end())) {
      features.push_back({axis, scaled_to_unit(alignment), alignment_relevance});
    }
  }
  return features;
}

}  // namespace tilefit::search
