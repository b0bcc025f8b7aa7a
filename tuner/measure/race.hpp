// Compares several things by timing them in turns, so that a drifting clock rate affects all alike.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tuner/run/budget.hpp"

namespace tilefit {

using Samples = std::vector<double>;

struct Summary {
  double median = 0;
  double spread = 0;  // The median distance from the median, over the median.
};

Summary summarise(Samples samples);

// Whether the medians are further apart than their spreads explain, and than `least` of the smaller one.
bool differ(const Summary& a, const Summary& b, double least = 0.02);

struct RaceLength {
  int least_rounds = 3;
  int most_rounds = 101;
  double seconds = 0;       // Between those two, rounds go on while they fit this time.
  double turn_seconds = 0;  // How long a runner keeps the device to itself; with 0, for one sample.
};

// One time for each runner in each round, in an order that changes. Of a long turn, the last third counts.
std::vector<Samples> race(const std::vector<std::function<double()>>& runners, RaceLength length,
                          Clock turn_clock = now);

// The fastest runner of those that beat `holder`, round by round, by more than the spread; else `holder`.
size_t winner_of(const std::vector<Samples>& samples, size_t holder);

// A sentence for the user if the samples show a busy or throttling device.
std::optional<std::string> disturbance_in(const std::vector<Samples>& samples);

}  // namespace tilefit
