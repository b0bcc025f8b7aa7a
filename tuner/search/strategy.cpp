#include "tuner/search/strategy.hpp"

#include <stdexcept>
#include <utility>

#include "tuner/search/grid.hpp"
#include "tuner/search/model.hpp"
#include "tuner/search/sweep.hpp"

namespace tilefit {
namespace {

using search::Rng;
using search::Sweep;

// Whoever asks for every point would rather wait than miss one.
constexpr std::uint64_t exhaustive_patience = 16 * Sweep::default_patience;

// Random search without repeats and exhaustive search in a scrambled order are the same walk.
class SweepStrategy final : public Strategy {
 public:
  SweepStrategy(Domain domain, Rng rng, std::uint64_t patience)
      : grid_(std::move(domain)), sweep_(grid_, rng, patience) {}

  std::optional<Point> propose() override {
    std::optional<Point> point = sweep_.next(grid_);
    if (point) grid_.take(*point);
    return point;
  }

  void reserve(const Point& point) override { grid_.take(point); }
  void observe(const Point& point, std::optional<double> /*cost*/) override { grid_.take(point); }

 private:
  search::Grid grid_;
  Sweep sweep_;
};

}  // namespace

std::optional<StrategyKind> parse_strategy(std::string_view name) {
  for (const StrategyKind kind : {StrategyKind::model, StrategyKind::random, StrategyKind::exhaustive}) {
    if (name == name_of(kind)) return kind;
  }
  return std::nullopt;
}

std::string_view name_of(StrategyKind kind) {
  switch (kind) {
    case StrategyKind::model: return "model";
    case StrategyKind::random: return "random";
    case StrategyKind::exhaustive: return "exhaustive";
  }
  throw std::invalid_argument("search: unknown strategy");
}

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, Domain domain, std::uint64_t seed) {
  switch (kind) {
    case StrategyKind::model: return search::make_model_strategy(std::move(domain), seed);
    case StrategyKind::random:
      return std::make_unique<SweepStrategy>(std::move(domain), Rng(seed), Sweep::default_patience);
    case StrategyKind::exhaustive:
      return std::make_unique<SweepStrategy>(std::move(domain), Rng(0), exhaustive_patience);
  }
  throw std::invalid_argument("search: unknown strategy");
}

}  // namespace tilefit
