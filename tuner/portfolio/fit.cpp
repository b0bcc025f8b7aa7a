// Levenberg-Marquardt over the weights' logarithms, which keeps them positive.
#include "tuner/portfolio/fit.hpp"

#include <algorithm>
#include <tuple>

namespace tilefit {
namespace {

constexpr int most_steps = 40;
// Errors beyond this count only linearly.
constexpr double usual_error = 0.1;
// Draws each weight to its first guess, where the data cannot tell terms apart.
constexpr double pull = 2e-4;
constexpr double least_share = 2e-3;

using Square = std::array<Costs, Costs().size()>;

// By elimination, which a positive definite matrix needs no pivoting for.
Costs solve(Square a, Costs b, size_t order) {
  for (size_t i = 0; i < order; ++i) {
    for (size_t row = i + 1; row < order; ++row) {
      const double factor = a[row][i] / a[i][i];
      for (size_t column = i; column < order; ++column) a[row][column] -= factor * a[i][column];
      b[row] -= factor * b[i];
    }
  }
  for (size_t i = order; i-- > 0;) {
    for (size_t column = i + 1; column < order; ++column) b[i] -= a[i][column] * b[column];
    b[i] /= a[i][i];
  }
  return b;
}

class Fit {
 public:
  // At first, the terms share the time evenly, on the observations where each counts most.
  Fit(CostTerms terms, const std::vector<Observation>& observations) : terms_(terms), observations_(observations) {
    for (size_t i = 0; i < terms.size(); ++i) {
      double most = 0;
      for (const Observation& seen : observations) most = std::max(most, seen.counts[i] / seen.seconds);
      guess_[i] = most > 0 ? 0.25 / most : 0;
    }
  }

  Costs run() const {
    Costs logs{};
    double loss = loss_at(logs);
    double damping = 0.1;
    for (int step = 0; step < most_steps; ++step) {
      const auto [curvature, descent] = normal_equations(logs);
      const double before = loss;
      for (; damping < 1e4 && !(loss < before); damping *= 4) {
        Square damped = curvature;
        for (size_t i = 0; i < terms_.size(); ++i) damped[i][i] += damping;
        Costs next = solve(damped, descent, terms_.size());
        for (size_t i = 0; i < terms_.size(); ++i) next[i] = logs[i] + std::clamp(next[i], -2.0, 2.0);
        if (const double found = loss_at(next); found < loss) std::tie(logs, loss) = std::pair(next, found);
      }
      if (!(loss < 0.999 * before)) break;
      damping = std::max(damping / 16, 1e-5);
    }
    return without_idle_terms(weights_at(logs));
  }

 private:
  Costs weights_at(const Costs& logs) const {
    Costs weights{};
    for (size_t i = 0; i < terms_.size(); ++i) weights[i] = guess_[i] * std::exp(logs[i]);
    return weights;
  }

  double loss_at(const Costs& logs) const {
    const Costs weights = weights_at(logs);
    double loss = 0;
    for (const double log : logs) loss += pull * log * log;
    for (const Observation& seen : observations_) {
      const double error = std::abs(std::log(CostSums(terms_, seen.counts, weights).seconds() / seen.seconds));
      loss += seen.importance * (error < usual_error ? error * error : usual_error * (2 * error - usual_error));
    }
    return loss;
  }

  std::pair<Square, Costs> normal_equations(const Costs& logs) const {
    const Costs weights = weights_at(logs);
    Square curvature{};
    Costs descent{};
    for (size_t i = 0; i < terms_.size(); ++i) {
      curvature[i][i] = pull;
      descent[i] = -pull * logs[i];
    }
    for (const Observation& seen : observations_) {
      const CostSums sums(terms_, seen.counts, weights);
      const double overlapped = sums.overlapped();
      const double seconds = overlapped + sums.of(CostKind::serial);
      const double error = std::log(seconds / seen.seconds);
      const double weight = seen.importance * usual_error / std::max(usual_error, std::abs(error));
      Costs slope{};
      for (size_t i = 0; i < terms_.size(); ++i) {
        const double lead =
            terms_[i].kind == CostKind::serial || overlapped == 0 ? 1 : sums.of(terms_[i].kind) / overlapped;
        slope[i] = lead * lead * seen.counts[i] * weights[i] / seconds;
      }
      for (size_t i = 0; i < terms_.size(); ++i) {
        if (slope[i] == 0) continue;
        const double weighted = weight * slope[i];
        descent[i] -= weighted * error;
        for (size_t j = 0; j <= i; ++j) curvature[i][j] += weighted * slope[j];
      }
    }
    for (size_t i = 0; i < terms_.size(); ++i) {
      for (size_t j = 0; j < i; ++j) curvature[j][i] = curvature[i][j];
    }
    return {curvature, descent};
  }

  Costs without_idle_terms(Costs weights) const {
    for (size_t i = 0; i < terms_.size(); ++i) {
      const auto counts = [&](const Observation& seen) {
        return seen.counts[i] * weights[i] > least_share * seen.seconds;
      };
      if (std::ranges::none_of(observations_, counts)) weights[i] = 0;
    }
    return weights;
  }

  CostTerms terms_;
  const std::vector<Observation>& observations_;
  Costs guess_{};
};

}  // namespace

Costs fit_weights(CostTerms terms, const std::vector<Observation>& observations) {
  return Fit(terms, observations).run();
}

}  // namespace tilefit
