#include "tuner/measure/race.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tilefit {
namespace {

// On a very quiet device the spread alone would let a meaningless difference replace a winner.
constexpr double least_margin = 0.002;

double median_of(Samples samples) {
  std::ranges::sort(samples);
  return (samples.at(samples.size() / 2) + samples.at((samples.size() - 1) / 2)) / 2;
}

double take_turn(const std::function<double()>& runner, double seconds, Clock clock) {
  const double start = clock();
  while (clock() - start < seconds * 2 / 3) runner();
  Samples samples{runner()};
  while (clock() - start < seconds) samples.push_back(runner());
  return median_of(std::move(samples));
}

}  // namespace

Summary summarise(Samples samples) {
  const double median = median_of(samples);
  for (double& sample : samples) sample = std::abs(sample - median);
  return {median, median_of(std::move(samples)) / median};
}

bool differ(const Summary& a, const Summary& b, double least) {
  return std::abs(a.median - b.median) > std::max(least, a.spread + b.spread) * std::min(a.median, b.median);
}

std::vector<Samples> race(const std::vector<std::function<double()>>& runners, RaceLength length, Clock turn_clock) {
  std::vector<Samples> samples(runners.size());
  const double start = now();
  for (int round = 0; round < length.most_rounds; ++round) {
    if (round >= length.least_rounds && (now() - start) * (round + 1) / round > length.seconds) break;
    for (size_t turn = 0; turn < runners.size(); ++turn) {
      const size_t place = round % 2 == 0 ? turn : runners.size() - 1 - turn;
      const size_t runner = (place + round / 2) % runners.size();
      samples[runner].push_back(take_turn(runners[runner], length.turn_seconds, turn_clock));
    }
  }
  return samples;
}

size_t winner_of(const std::vector<Samples>& samples, size_t holder) {
  size_t winner = holder;
  double best = 1;
  for (size_t runner = 0; runner < samples.size(); ++runner) {
    Samples ratios = samples[runner];
    for (size_t round = 0; round < ratios.size(); ++round) ratios[round] /= samples[holder][round];
    const Summary ratio = summarise(ratios);
    const bool faster_overall = median_of(samples[runner]) < median_of(samples[holder]);
    if (faster_overall && 1 - ratio.median > std::max(least_margin, ratio.spread) && ratio.median < best) {
      winner = runner;
      best = ratio.median;
    }
  }
  return winner;
}

std::optional<std::string> disturbance_in(const std::vector<Samples>& samples) {
  const auto third = std::ssize(samples.at(0)) / 3;
  if (third < 2) return std::nullopt;
  Samples slowdowns;
  Samples spreads;
  for (const Samples& runner : samples) {
    slowdowns.push_back(median_of({runner.end() - third, runner.end()}) /
                        median_of({runner.begin(), runner.begin() + third}));
    spreads.push_back(summarise(runner).spread);
  }
  if (const double slowdown = std::ranges::min(slowdowns); slowdown > 1.15) {
    return fmt::format("seems to be throttling: all times rose by {:.0f}% within one comparison", 100 * (slowdown - 1));
  }
  if (const double spread = median_of(spreads); spread > 0.1) {
    return fmt::format("seems to be busy with other work: times vary by {:.0f}%", 100 * spread);
  }
  return std::nullopt;
}

}  // namespace tilefit
