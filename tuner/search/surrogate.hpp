// A Gaussian process over a grid that learns how much each feature matters.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "tuner/search/features.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/search/triangular.hpp"

namespace tilefit::search {

struct Samples {
  std::vector<Point> points;
  std::vector<double> targets;  // Lower is better; mean 0 and variance 1.
  std::vector<double> doubts;   // The variance of each target beyond the common noise.
};

struct Prediction {
  double mean;
  double deviation;
};

// The covariance is a Matern term over all features, for their interactions, plus one additive term for
// each feature, which carries a lesson about one parameter to the far side of the grid.
class Surrogate {
 public:
  explicit Surrogate(std::vector<Feature> features);

  // Moves the hyperparameters some steps further towards the most probable ones, given the samples.
  void learn(const Samples& samples, int steps);

  // Pending points count as if they had come out as predicted: they leave the mean alone and shrink the deviation.
  void condition(const Samples& samples, const std::vector<Point>& pending);

  std::vector<Prediction> predict(std::span<const Point> points) const;

 private:
  // Points are handled in blocks of a fixed size, which the compiler turns into vector code.
  static constexpr std::size_t lanes = 8;
  using Lanes = std::array<float, lanes>;

  // Positive, with a log-normal prior, and moved by Adam.
  struct Hyperparameter {
    double prior;
    double spread;
    double value = prior;
    double slope = 0;  // Of the log likelihood, with respect to the value.
    double momentum = 0;
    double energy = 1;

    void step();
  };

  struct Covariances {
    Lanes value;
    Lanes correlation;  // The joint term without its amplitude.
    Lanes decay;        // Its derivative with respect to the squared distance.
  };

  std::vector<Lanes> embed(std::span<const Point> points) const;
  std::span<const Lanes> block_of(std::size_t index) const;
  Covariances covariances(std::size_t index, std::span<const Lanes> block) const;
  std::vector<Covariances> factorize_covariance();
  void find_slopes(const std::vector<double>& targets);

  std::vector<Feature> features_;
  std::vector<Hyperparameter> relevances_;  // Each feature's weight in the joint term's squared distance.
  std::vector<Hyperparameter> effects_;     // Each feature's additive variance.
  Hyperparameter amplitude_;
  Hyperparameter noise_;

  std::size_t count_ = 0;
  std::vector<Lanes> coordinates_;  // By block of points, then by feature.
  std::vector<double> doubts_;
  Triangular factor_;
  std::vector<double> whitened_targets_;
};

}  // namespace tilefit::search
