// Times configs on a family's training shapes, fits their cost models, and picks those that together are fastest.
#pragma once

#include "tuner/portfolio/fit.hpp"
#include "tuner/portfolio/proposer.hpp"
#include "tuner/portfolio/shapes.hpp"
#include "tuner/worker/survey.hpp"

namespace tilefit {

// Seconds for each run, 0 for one that was left out. Empty if the survey failed.
using Timer = std::function<std::vector<double>(Survey)>;

class Training {
 public:
  // Every config meets the first half of the shapes. The rest are for the members' models. Members are chosen on that
  // half and on the `predicted` shapes, which are never timed: it takes many shapes to show what a portfolio lacks.
  Training(const Problem& family, const DeviceInfo& device, std::vector<Shape> shapes,
           std::span<const Shape> predicted);

  // The first half, as they are planned.
  std::vector<Problem> problems() const { return {problems_.begin(), problems_.begin() + static_cast<long>(half_)}; }

  // For a verified config. False if it could not be timed.
  bool add(const Choice& choice, const Timer& timer);
  void finish(const Timer& timer);

  Portfolio portfolio() const;
  // One for each shape that members are chosen on.
  std::vector<Leader> leaders() const;
  // How many of those each member leads on.
  std::vector<std::pair<int, Choice>> shapes_served() const;
  int configs_since_gain() const { return configs_since_gain_; }

 private:
  struct Timed {
    Member member;
    std::vector<Observation> observations;
    std::vector<size_t> shapes;     // Of each observation.
    std::vector<double> log_times;  // On each of the problems, with the launch that its model picks.
  };

  bool time(Timed& timed, std::span<const size_t> shapes, double hopeless, const Timer& timer);
  void fit(Timed& timed) const;
  void rate(Timed& timed) const;
  void select();
  size_t leader_on(size_t problem) const;

  Portfolio empty_;
  const DeviceInfo& device_;
  std::vector<Shape> shapes_;
  size_t half_;
  std::vector<Problem> problems_;     // The first half, and then the predicted shapes.
  std::vector<double> best_seconds_;  // On each shape.
  std::vector<Timed> timed_;
  std::vector<size_t> members_;
  double score_at_last_gain_;
  int configs_since_gain_ = 0;
};

}  // namespace tilefit
