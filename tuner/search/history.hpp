// The results seen so far, and the training set that is made from them.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "tuner/search/rng.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/search/surrogate.hpp"

namespace tilefit::search {

class History {
 public:
  // A cost that is not positive and finite counts as a failure.
  void add(const Point& point, std::optional<double> cost);

  std::size_t size() const { return results_.size(); }
  bool has_success() const { return best_cost_ != failed; }
  double best_cost() const { return best_cost_; }

  // A bounded selection, best first. Needs a success.
  Samples samples(Rng& rng) const;

 private:
  static constexpr double failed = std::numeric_limits<double>::infinity();

  struct Result {
    Point point;
    double cost;
  };

  std::vector<std::size_t> select(Rng& rng) const;

  std::vector<Result> results_;
  double best_cost_ = failed;
};

}  // namespace tilefit::search
