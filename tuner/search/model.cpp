#include "tuner/search/model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "tuner/search/acquisition.hpp"
#include "tuner/search/grid.hpp"
#include "tuner/search/surrogate.hpp"
#include "tuner/search/sweep.hpp"

namespace tilefit::search {
namespace {

constexpr std::size_t first_samples = 5;
constexpr std::size_t most_samples = 160;
constexpr std::size_t most_pending = 24;
constexpr std::size_t centre_count = 2;
constexpr std::size_t scattered_count = 48;
constexpr int scatter_attempts = 2000;
constexpr int warp = 0;
constexpr double warp_offset = 0.1;
constexpr double failed = std::numeric_limits<double>::infinity();

struct Observation {
  Point point;
  double cost;
};

class ModelStrategy final : public Strategy {
 public:
  ModelStrategy(Domain domain, std::uint64_t seed)
      : grid_(std::move(domain)), rng_(seed), sweep_(grid_, Rng(rng_.next())), surrogate_(features_of(grid_.axes())) {}

  std::optional<Point> propose() override {
    std::optional<Point> point;
    if (history_.size() >= first_samples) point = guided();
    if (!point) point = sweep_.next(grid_);
    if (point) reserve(*point);
    return point;
  }

  void reserve(const Point& point) override {
    if (grid_.is_taken(point)) return;
    grid_.take(point);
    pending_.push_back(point);
    if (pending_.size() > most_pending) pending_.erase(pending_.begin());
  }

  void observe(const Point& point, std::optional<double> cost) override {
    grid_.take(point);
    std::erase(pending_, point);
    history_.push_back({point, cost && *cost > 0 ? *cost : failed});
    ++unlearned_;
  }

 private:
  std::optional<Point> guided() {
    std::vector<std::size_t> order(history_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return history_[a].cost < history_[b].cost; });
    if (history_[order[0]].cost == failed) return std::nullopt;
    if (order.size() > most_samples) {
      for (std::size_t i = most_samples / 3; i < most_samples; ++i)
        std::swap(order[i], order[i + rng_.below(order.size() - i)]);
      order.resize(most_samples);
      std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return history_[a].cost < history_[b].cost; });
    }
    Samples samples;
    const double best = history_[order[0]].cost;
    const auto count = static_cast<double>(order.size());
    for (const std::size_t i : order) {
      const double rank = static_cast<double>(samples.points.size()) / count;
      const double cost = std::min(history_[i].cost, 20 * best);
      samples.points.push_back(history_[i].point);
      samples.targets.push_back(warp == 0   ? -best / cost
                                : warp == 1 ? std::log(cost / best)
                                : warp == 2 ? std::log(rank + warp_offset)
                                            : -std::pow(best / cost, warp_offset));
    }
    const double mean = std::accumulate(samples.targets.begin(), samples.targets.end(), 0.0) / count;
    double squares = 1e-12;
    for (const double target : samples.targets) squares += (target - mean) * (target - mean);
    for (double& target : samples.targets) target = (target - mean) / std::sqrt(squares / count);

    surrogate_.learn(samples, std::min(unlearned_, 4) * (order.size() < 60 ? 2 : 1));
    unlearned_ = 0;
    surrogate_.condition(samples, pending_);
    double incumbent = samples.targets[0];
    for (const Prediction& prediction : surrogate_.predict(pending_)) incumbent = std::min(incumbent, prediction.mean);

    std::vector<Point> scattered;
    Point point;
    for (int attempt = 0; attempt < scatter_attempts && scattered.size() < scattered_count; ++attempt) {
      grid_.draw(rng_, point);
      if (grid_.is_free(point)) scattered.push_back(point);
    }
    std::vector<Point> centres{samples.points[0]};
    while (centres.size() < centre_count) centres.push_back(samples.points[rng_.below(samples.points.size() / 4 + 1)]);
    return most_promising(grid_, surrogate_, incumbent, centres, scattered, rng_);
  }

  Grid grid_;
  Rng rng_;
  Sweep sweep_;
  Surrogate surrogate_;
  std::vector<Observation> history_;
  std::vector<Point> pending_;
  int unlearned_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_model_strategy(Domain domain, std::uint64_t seed) {
  return std::make_unique<ModelStrategy>(std::move(domain), seed);
}

}  // namespace tilefit::search
