#include "tuner/search/sweep.hpp"

#include <bit>

namespace tilefit::search {
namespace {

// A grid this large is sampled, not numbered. No run could finish it either way.
constexpr std::uint64_t uncountable = std::uint64_t{1} << 62U;

std::uint64_t count_combinations(const Grid& grid) {
  std::uint64_t count = 1;
  for (const auto& values : grid.axes()) {
    if (values.empty()) return 0;
    count = count > uncountable / values.size() ? uncountable : count * values.size();
  }
  return count;
}

}  // namespace

Sweep::Sweep(const Grid& grid, Rng rng, std::uint64_t patience)
    : rng_(rng),
      patience_(patience),
      size_(count_combinations(grid)),
      half_bits_((static_cast<unsigned>(std::bit_width(size_)) + 1) / 2) {
  for (std::uint64_t& key : keys_) key = rng_.next();
}

std::optional<Point> Sweep::next(const Grid& grid) {
  Point point(grid.axes().size());
  for (std::uint64_t misses = 0; position_ < size_ && misses < patience_;) {
    locate(grid, point);
    ++position_;
    if (!grid.admits(point)) {
      ++misses;
    } else if (grid.is_taken(point)) {
      misses = 0;
    } else {
      return point;
    }
  }
  position_ = size_;
  return std::nullopt;
}

// A Feistel network permutes a power-of-four range; following its cycle back below size_ permutes the grid.
std::uint64_t Sweep::permute(std::uint64_t position) const {
  const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
  do {
    for (const std::uint64_t key : keys_) {
      const std::uint64_t low = position & mask;
      position = (low << half_bits_) | (((position >> half_bits_) ^ mix(low + key)) & mask);
    }
  } while (position >= size_);
  return position;
}

void Sweep::locate(const Grid& grid, Point& point) {
  if (size_ == uncountable) {
    grid.draw(rng_, point);
    return;
  }
  std::uint64_t number = permute(position_);
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    const std::size_t length = grid.axes()[axis].size();
    point[axis] = static_cast<int>(number % length);
    number /= length;
  }
}

}  // namespace tilefit::search
