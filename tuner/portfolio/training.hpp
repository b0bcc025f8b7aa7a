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
  // Shapes are timed in rounds of this many.
  static constexpr size_t round_shapes = 128;

  // Every config meets the first round's shapes. Members are chosen on all of them, by their models where there is no
  // timing: it takes many shapes to show what a portfolio lacks.
  Training(const Problem& family, const DeviceInfo& device, std::vector<Shape> shapes);

  // Those of the first rounds, as they are planned.
  std::vector<Problem> problems(size_t rounds = 1) const {
    return {problems_.begin(),
            problems_.begin() + static_cast<long>(std::min(rounds * round_shapes, problems_.size()))};
  }

  // For a verified config. False if it could not be timed.
  bool add(const Choice& choice, const Timer& timer);
  // Times the most promising launches on the next round's shapes. Among many configs, those whose models are too
  // hopeful would otherwise be chosen. False if there are no more shapes, or the survey failed.
  bool refine(const Timer& timer);

  Portfolio portfolio() const;
  // One for each shape.
  std::vector<Leader> leaders() const;
  // How many shapes each member leads on.
  std::vector<std::pair<int, Choice>> shapes_served() const;
  int configs_since_gain() const { return configs_since_gain_; }

 private:
  struct Timed {
    Member member;
    std::vector<Observation> observations;
    std::vector<size_t> shapes;     // Of each observation.
    std::vector<double> log_times;  // On each shape, with the launch that its model picks.
  };

  struct Run {
    Timed* config;
    size_t shape;
    Launch launch;
  };

  std::vector<Launch> launches_on(const Timed& timed, size_t shape) const;
  bool screen(Timed& timed, size_t first, size_t end, double hopeless, const Timer& timer);
  bool time(const std::vector<Run>& runs, const Timer& timer);
  void fit(Timed& timed) const;
  void rate(Timed& timed) const;
  double select();
  size_t leader_on(size_t shape) const;

  Portfolio empty_;
  const DeviceInfo& device_;
  std::vector<Shape> shapes_;
  std::vector<Problem> problems_;  // As they are planned.
  size_t first_round_;
  size_t timed_shapes_;
  std::vector<double> best_seconds_;  // On each shape.
  std::vector<Timed> timed_;
  std::vector<size_t> members_;
  double score_at_last_gain_;
  int configs_since_gain_ = 0;
};

}  // namespace tilefit
