// Puts stored winners in the order in which a problem should try them.
#pragma once

#include <string>
#include <vector>

#include "dispatch/select/catalog.hpp"
#include "kernels/core/choice.hpp"

namespace tilefit {

enum class Match { exact, nearest, none };

std::string_view name_of(Match match);

struct Candidate {
  Choice choice;
  Origin origin = Origin::fallback;
  Match match = Match::none;
  bool needs_check = false;  // The tuner has not verified it under this hardware, software and kernel source.
  std::string description;
};

struct Proposals {
  std::vector<Candidate> candidates;  // All pass their variants' rules.
  std::optional<Candidate> library;   // One that beat the first of them, on this very problem and device.
  std::vector<std::string> skipped;   // Winners that would have come first, and what is wrong with them.
};

// This hardware's exact winners, then its nearest; then the same for other hardware of its architecture.
Proposals rank_winners(const Catalog& catalog, const Registry& registry, Setting setting);

// How unlike two problems of one operation and type are. Doubling one of the output's sizes counts about 1.
double distance(const Problem& a, const Problem& b);

}  // namespace tilefit
