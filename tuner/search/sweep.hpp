// One pass over a grid in a scrambled order, in constant memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tuner/search/grid.hpp"
#include "tuner/search/rng.hpp"

namespace tilefit::search {

class Sweep {
 public:
  // Enough to finish a grid of a million combinations whatever it admits.
  static constexpr std::uint64_t default_patience = std::uint64_t{1} << 20U;

  // The pass ends early after `patience` combinations in a row that are not admitted.
  Sweep(const Grid& grid, Rng rng, std::uint64_t patience = default_patience);

  // The next free point. The caller takes it: the pass does not come back to it.
  std::optional<Point> next(const Grid& grid);

 private:
  std::uint64_t permute(std::uint64_t position) const;
  void locate(const Grid& grid, Point& point);

  Rng rng_;
  std::uint64_t patience_;
  std::uint64_t size_;
  unsigned half_bits_;
  std::array<std::uint64_t, 4> keys_{};
  std::uint64_t position_ = 0;
};

}  // namespace tilefit::search
