// Search strategies over a grid of integer parameters. They know nothing of what the parameters mean.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace tilefit {

// One position on each axis of a domain: an index into that axis's values.
using Point = std::vector<int>;

struct Domain {
  std::vector<std::vector<int>> axes;        // Each axis's values, ascending.
  std::function<bool(const Point&)> admits;  // Cheap, and the same answer every time.
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  // An admitted point that was never proposed, reserved or observed; nothing once no such point can be found.
  // Several proposals may be outstanding, and some are never observed.
  virtual std::optional<Point> propose() = 0;

  // Says that the caller is evaluating a point of its own choice.
  virtual void reserve(const Point& point) = 0;

  // A point's cost (positive; lower is better), or nothing if it failed. The point need not have been proposed, and
  // need not be admitted.
  virtual void observe(const Point& point, std::optional<double> cost) = 0;
};

enum class StrategyKind { model, random, exhaustive };

std::optional<StrategyKind> parse_strategy(std::string_view name);
std::string_view name_of(StrategyKind kind);

// The same seed and the same calls give the same proposals.
std::unique_ptr<Strategy> make_strategy(StrategyKind kind, Domain domain, std::uint64_t seed);

}  // namespace tilefit
