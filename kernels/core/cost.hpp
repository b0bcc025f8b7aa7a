// The form of a cost model: a variant counts what a launch does, and a device's weights turn the counts into seconds.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <string_view>

namespace tilefit {

// Arithmetic and memory traffic overlap, so the slower of the two mostly decides. Serial costs add to that.
enum class CostKind { arithmetic, memory, serial };

struct CostTerm {
  std::string_view name;  // Its weight is stored under it. A term that changes its meaning needs a new one.
  CostKind kind;
};

using CostTerms = std::span<const CostTerm>;
// A number for each term: how often it occurs, or the seconds that it takes each time. None is negative.
using Costs = std::array<double, 48>;

// A smooth guess at how much of a working set misses a GPU's last cache.
inline double uncached_share(double bytes) { return bytes / (bytes + (32 << 20)); }

struct CostSums {
  CostSums(CostTerms terms, const Costs& counts, const Costs& weights) {
    // A first call waits for a hundred of these sums, so neighbouring terms are added up apart.
    std::array<std::array<double, 3>, 4> parts{};
    for (size_t i = 0; i < terms.size(); ++i)
      parts[i % 4][static_cast<size_t>(terms[i].kind)] += counts[i] * weights[i];
    for (size_t kind = 0; kind < by_kind.size(); ++kind)
      by_kind[kind] = (parts[0][kind] + parts[1][kind]) + (parts[2][kind] + parts[3][kind]);
  }

  double of(CostKind kind) const { return by_kind[static_cast<size_t>(kind)]; }
  // A soft maximum.
  double overlapped() const {
    const auto cube = [](double x) { return x * x * x; };
    return std::cbrt(cube(of(CostKind::arithmetic)) + cube(of(CostKind::memory)));
  }
  double seconds() const { return overlapped() + of(CostKind::serial); }

  std::array<double, 3> by_kind{};
};

}  // namespace tilefit
