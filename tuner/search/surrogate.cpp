#include "tuner/search/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace tilefit::search {
namespace {

// The priors are for targets of variance 1. A spread is the standard deviation of the logarithm.
constexpr double relevance_spread = 1.0;
constexpr double effect_prior = 0.15;
constexpr double effect_spread = 1.0;
constexpr double amplitude_prior = 1.5;
constexpr double amplitude_spread = 0.7;
constexpr double noise_prior = 0.02;
constexpr double noise_spread = 1.0;
constexpr double noise_floor = 1e-3;
constexpr double offset_variance = 1.0;
constexpr double learning_rate = 0.2;

// min(|difference|, 1), without the comparison that would keep a loop from being vectorised.
float capped(float difference) {
  const float size = std::abs(difference);
  return (size + 1 - std::abs(size - 1)) / 2;
}

// The correlation at a squared distance, and its derivative. It is Matern's of order 3/2, (1 + r) exp(-r), averaged
// over a gamma distribution of r's scale with shape 8, which leaves no exponential to compute. A smoother one takes the
// slopes of a peak as proof that nothing better stands beside it, where a kernel's speed has steps.
std::pair<float, float> matern(float squared) {
  const float r = std::sqrt(3 * squared);
  const float base = 1 / (1 + r / 8);
  const float cube = base * base * base;
  const float ninth = cube * cube * cube;
  return {(1 + r * 9 / 8) * ninth, -27.0F / 16 * ninth * base};
}

}  // namespace

void Surrogate::Hyperparameter::step() {
  const double gradient = slope * value - std::log(value / prior) / (spread * spread);
  momentum += 0.5 * (gradient - momentum);
  energy += 0.1 * (gradient * gradient - energy);
  value *= std::exp(learning_rate * momentum / (std::sqrt(energy) + 0.1));
  slope = 0;
}

Surrogate::Surrogate(std::vector<Feature> features)
    : features_(std::move(features)), amplitude_{amplitude_prior, amplitude_spread}, noise_{noise_prior, noise_spread} {
  for (const Feature& feature : features_) {
    relevances_.push_back({feature.relevance, relevance_spread});
    effects_.push_back({effect_prior / static_cast<double>(features_.size()), effect_spread});
  }
}

std::vector<Surrogate::Lanes> Surrogate::embed(std::span<const Point> points) const {
  std::vector<Lanes> coordinates((points.size() + lanes - 1) / lanes * features_.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t f = 0; f < features_.size(); ++f) {
      coordinates[i / lanes * features_.size() + f][i % lanes] = features_[f].coordinates[points[i][features_[f].axis]];
    }
  }
  return coordinates;
}

std::span<const Surrogate::Lanes> Surrogate::block_of(std::size_t index) const {
  return std::span(coordinates_).subspan(index / lanes * features_.size(), features_.size());
}

// Between the conditioned point `index` and each point of a block.
Surrogate::Covariances Surrogate::covariances(std::size_t index, std::span<const Lanes> block) const {
  const auto own = block_of(index);
  Lanes squared{};
  Lanes additive{};
  for (std::size_t f = 0; f < block.size(); ++f) {
    const float coordinate = own[f][index % lanes];
    const auto relevance = static_cast<float>(relevances_[f].value);
    const auto effect = static_cast<float>(effects_[f].value);
#pragma GCC unroll 2
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const float gap = capped(block[f][lane] - coordinate);
      squared[lane] += relevance * gap * gap;
      additive[lane] += effect * (1 - gap);
    }
  }
  Covariances result{};
  const auto amplitude = static_cast<float>(amplitude_.value);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const auto [correlation, decay] = matern(squared[lane]);
    result.correlation[lane] = correlation;
    result.decay[lane] = decay;
    result.value[lane] = amplitude * correlation + additive[lane] + static_cast<float>(offset_variance);
  }
  return result;
}

// Returns the covariances of the lower triangle, by row and then by block.
std::vector<Surrogate::Covariances> Surrogate::factorize_covariance() {
  std::vector<Covariances> terms;
  Triangular matrix(count_);
  for (std::size_t i = 0; i < count_; ++i) {
    const auto row = matrix.row(i);
    for (std::size_t first = 0; first <= i; first += lanes) {
      terms.push_back(covariances(i, block_of(first)));
      std::copy_n(terms.back().value.begin(), std::min(lanes, i + 1 - first), &row[first]);
    }
    row[i] += noise_.value + noise_floor + doubts_[i];
  }
  factor_ = factorize(std::move(matrix));
  return terms;
}

// With covariance K and w = inverse(K) targets, a slope is half the sum of (w w' - inverse(K)) times K's derivative.
void Surrogate::find_slopes(const std::vector<double>& targets) {
  const std::vector<Covariances> terms = factorize_covariance();
  const std::vector<double> weights = solve_transposed(factor_, solve(factor_, targets));
  const Triangular inverse = invert_factored(factor_);

  std::vector<Lanes> by_relevance(features_.size());
  std::vector<Lanes> by_effect(features_.size());
  auto term = terms.begin();
  for (std::size_t i = 0; i < count_; ++i) {
    noise_.slope += (weights[i] * weights[i] - inverse.row(i)[i]) / 2;
    for (std::size_t first = 0; first <= i; first += lanes, ++term) {
      Lanes surprise{};
      for (std::size_t j = first; j <= i && j < first + lanes; ++j) {
        surprise[j - first] = static_cast<float>((weights[i] * weights[j] - inverse.row(i)[j]) * (i == j ? 0.5 : 1));
        amplitude_.slope += surprise[j - first] * term->correlation[j - first];
      }
      const Lanes decay = term->decay;
      for (std::size_t f = 0; f < features_.size(); ++f) {
        const float coordinate = block_of(i)[f][i % lanes];
        const Lanes others = block_of(first)[f];
        Lanes relevance = by_relevance[f];
        Lanes effect = by_effect[f];
        for (std::size_t lane = 0; lane < lanes; ++lane) {
          const float gap = capped(others[lane] - coordinate);
          relevance[lane] += surprise[lane] * decay[lane] * gap * gap;
          effect[lane] += surprise[lane] * (1 - gap);
        }
        by_relevance[f] = relevance;
        by_effect[f] = effect;
      }
    }
  }
  for (std::size_t f = 0; f < features_.size(); ++f) {
    relevances_[f].slope = amplitude_.value * std::accumulate(by_relevance[f].begin(), by_relevance[f].end(), 0.0);
    effects_[f].slope = std::accumulate(by_effect[f].begin(), by_effect[f].end(), 0.0);
  }
}

void Surrogate::learn(const Samples& samples, int steps) {
  count_ = samples.points.size();
  coordinates_ = embed(samples.points);
  doubts_ = samples.doubts;
  for (int step = 0; step < steps; ++step) {
    find_slopes(samples.targets);
    for (Hyperparameter& relevance : relevances_) relevance.step();
    for (Hyperparameter& effect : effects_) effect.step();
    amplitude_.step();
    noise_.step();
  }
}

void Surrogate::condition(const Samples& samples, const std::vector<Point>& pending) {
  std::vector<Point> points = samples.points;
  points.insert(points.end(), pending.begin(), pending.end());
  count_ = points.size();
  coordinates_ = embed(points);
  doubts_ = samples.doubts;
  doubts_.resize(count_);
  factorize_covariance();
  whitened_targets_ = solve(factor_, samples.targets);
  whitened_targets_.resize(count_);  // A result that was exactly predicted whitens to zero.
}

std::vector<Prediction> Surrogate::predict(std::span<const Point> points) const {
  double prior_variance = amplitude_.value + offset_variance;
  for (const Hyperparameter& effect : effects_) prior_variance += effect.value;

  std::vector<Prediction> predictions;
  std::vector<Lanes> whitened(count_);
  for (std::size_t first = 0; first < points.size(); first += lanes) {
    const std::size_t used = std::min(lanes, points.size() - first);
    const std::vector<Lanes> block = embed(points.subspan(first, used));
    Lanes mean{};
    Lanes explained{};
    for (std::size_t i = 0; i < count_; ++i) {
      const auto row = factor_.row(i);
      Lanes rest = covariances(i, block).value;
      for (std::size_t j = 0; j < i; ++j) {
        const auto element = static_cast<float>(row[j]);
#pragma GCC unroll 2
        for (std::size_t lane = 0; lane < lanes; ++lane) rest[lane] -= element * whitened[j][lane];
      }
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        rest[lane] *= static_cast<float>(1 / row[i]);
        mean[lane] += rest[lane] * static_cast<float>(whitened_targets_[i]);
        explained[lane] += rest[lane] * rest[lane];
      }
      whitened[i] = rest;
    }
    for (std::size_t lane = 0; lane < used; ++lane) {
      predictions.push_back({mean[lane], std::sqrt(std::max(prior_variance - explained[lane], 1e-6))});
    }
  }
  return predictions;
}

}  // namespace tilefit::search
