// Test data that is the same on every machine.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace tilefit {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  // From -limit to limit.
  int integer(int limit) { return static_cast<int>(engine_() % (2 * limit + 1)) - limit; }

  // In [-1, 1), with at most this many significant bits.
  double real(int bits = 53) {
    return static_cast<double>(engine_() >> (64 - bits)) / static_cast<double>(std::uint64_t{1} << (bits - 1)) - 1;
  }

  // In [0, 1).
  double fraction() { return (real() + 1) / 2; }

  // Even in its logarithm.
  std::int64_t size_between(double least, double most) {
    return std::llround(least * std::pow(most / least, fraction()));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tilefit
