#include "tuner/search/model.hpp"

#include <algorithm>
#include <utility>

#include "tuner/search/acquisition.hpp"
#include "tuner/search/candidates.hpp"
#include "tuner/search/grid.hpp"
#include "tuner/search/history.hpp"
#include "tuner/search/surrogate.hpp"
#include "tuner/search/sweep.hpp"

namespace tilefit::search {
namespace {

// Results needed before the surrogate is asked.
constexpr std::size_t opening_length = 5;

// An older proposal than this many is taken to be abandoned.
constexpr std::size_t most_pending = 24;

// A global move aims this many standard deviations past the best result, or it would dwell on a plateau.
constexpr double ambition = 0.4;
constexpr int climbs = 6;

// Once the search has stalled, one move in this many is local and takes any gain, however small.
constexpr std::size_t local_period = 3;

// After this many proposals in a row that gain less than `progress`, the search also starts afresh.
constexpr std::size_t restart_patience = 120;
constexpr double progress = 0.01;

// One line of search: some results and the surrogate that they train.
class Track {
 public:
  explicit Track(const Grid& grid) : surrogate_(features_of(grid.axes())) {}

  bool is_open() const { return history_.size() >= opening_length && history_.has_success(); }
  bool is_stalled() const { return stalled_for_ >= restart_patience; }

  void observe(const Point& point, std::optional<double> cost, bool was_pending) {
    history_.add(point, cost);
    ++unlearned_;
    if (was_pending) ++stalled_for_;
    if (history_.best_cost() < record_ * (1 - progress)) {
      record_ = history_.best_cost();
      stalled_for_ = 0;
    }
  }

  std::optional<Point> propose(const Grid& grid, const std::vector<Point>& pending, Rng& rng) {
    const Samples samples = history_.samples(rng);
    // Steps are cheap while the samples are few, and that is when each sample changes the picture most.
    surrogate_.learn(samples, std::min(unlearned_, 3) * (samples.points.size() < 60 ? 2 : 1));
    unlearned_ = 0;
    surrogate_.condition(samples, pending);
    double best = samples.targets.front();
    for (const Prediction& prediction : surrogate_.predict(pending)) best = std::min(best, prediction.mean);

    Candidates candidates(grid, rng);
    candidates.add_neighbours(samples.points.front());
    if (is_stalled() && ++moves_ % local_period == 0 && !candidates.points().empty()) {
      return most_promising(candidates, surrogate_, best, 0);
    }
    candidates.add_neighbours(samples.points[rng.below(samples.points.size() / 4 + 1)]);
    candidates.add_scattered();
    return most_promising(candidates, surrogate_, best - ambition, climbs);
  }

 private:
  History history_;
  Surrogate surrogate_;
  double record_ = history_.best_cost();
  std::size_t stalled_for_ = 0;
  std::size_t moves_ = 0;
  int unlearned_ = 0;
};

class ModelStrategy final : public Strategy {
 public:
  ModelStrategy(Domain domain, std::uint64_t seed)
      : grid_(std::move(domain)), rng_(seed), sweep_(grid_, Rng(rng_.next())), main_(grid_) {}

  std::optional<Point> propose() override {
    update_restart();
    const bool fresh_turn = ++turn_ % 2 == 0 && fresh_;
    std::optional<Point> point = fresh_turn ? std::nullopt : from_main();
    if (fresh_turn && fresh_->is_open()) point = fresh_->propose(grid_, pending_, rng_);
    if (!point) point = sweep_.next(grid_);
    if (!point) return std::nullopt;
    start(*point);
    if (fresh_turn) fresh_points_.insert(*point);
    return point;
  }

  void reserve(const Point& point) override {
    if (grid_.is_taken(point)) return;
    start(point);
    add_hint(point);
  }

  void observe(const Point& point, std::optional<double> cost) override {
    const bool is_new = !grid_.is_taken(point);
    grid_.take(point);
    if (!cost) {
      std::erase(hints_, point);
    } else if (is_new) {
      add_hint(point);
    }
    const bool was_pending = std::erase(pending_, point) > 0;
    main_.observe(point, cost, was_pending);
    if (fresh_points_.erase(point) > 0 && fresh_) fresh_->observe(point, cost, was_pending);
  }

 private:
  void start(const Point& point) {
    grid_.take(point);
    pending_.push_back(point);
    if (pending_.size() > most_pending) pending_.erase(pending_.begin());
  }

  void add_hint(const Point& point) {
    if (!main_.is_open()) hints_.push_back(point);
  }

  // A fresh track knows only its own results, so it cannot inherit the belief that stalled the main one.
  void update_restart() {
    if (main_.is_stalled() && fresh_ && !fresh_->is_stalled()) return;
    fresh_.reset();
    fresh_points_.clear();
    if (main_.is_stalled()) fresh_.emplace(grid_);
  }

  // Until the surrogate has something to learn from, the best guess is that the caller chose its points well.
  std::optional<Point> from_main() {
    if (main_.is_open()) return main_.propose(grid_, pending_, rng_);
    if (hints_.empty() || turn_ % 3 == 0) return std::nullopt;
    Candidates candidates(grid_, rng_);
    candidates.add_neighbours(hints_[rng_.below(hints_.size())]);
    if (candidates.points().empty()) return std::nullopt;
    return candidates.points()[rng_.below(candidates.points().size())];
  }

  Grid grid_;
  Rng rng_;
  Sweep sweep_;
  Track main_;
  std::optional<Track> fresh_;
  PointSet fresh_points_;  // Proposed for the fresh track and not yet observed.
  std::vector<Point> hints_;
  std::vector<Point> pending_;
  std::size_t turn_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_model_strategy(Domain domain, std::uint64_t seed) {
  return std::make_unique<ModelStrategy>(std::move(domain), seed);
}

}  // namespace tilefit::search
