// One way of choosing a kernel for a problem. It only proposes: the dispatcher alone builds, checks and falls back.
#pragma once

#include "dispatch/select/catalog.hpp"
#include "kernels/core/choice.hpp"

namespace tilefit {

enum class Match { exact, model, nearest, none };

inline std::string_view name_of(Match match) {
  return std::array{"exact", "model", "nearest", "none"}.at(static_cast<size_t>(match));
}

struct Candidate {
  Choice choice;
  Origin origin = Origin::fallback;
  Match match = Match::none;
  bool needs_check = false;  // The tuner has not verified it under this hardware, software and kernel source.
  std::string description;
  int align = max_align;         // Its plan counts on no better alignment than this.
  double predicted_seconds = 0;  // If a cost model proposes it.
};

struct Proposals {
  std::vector<Candidate> candidates;  // The best first. All pass their variants' rules.
  std::optional<Candidate> library;   // One that beat the first of them, on this very problem and device.
  std::vector<std::string> skipped;   // What would have come first, and what is wrong with it.
};

class Selector {
 public:
  virtual ~Selector() = default;
  virtual Proposals propose(Setting setting) const = 0;
};

}  // namespace tilefit
