// Puts stored winners in the order in which a problem should try them.
#pragma once

#include "dispatch/select/selector.hpp"

namespace tilefit {

// This hardware's winners for the very problem, and for others; those of other hardware; or all of them.
enum class Winners { exact, nearest, related, all };

// This hardware's exact winners, then its nearest; then the same for other hardware of its architecture.
Proposals rank_winners(const Catalog& catalog, const Registry& registry, Setting setting, Winners which = Winners::all);

class StoredWinners final : public Selector {
 public:
  StoredWinners(const Catalog& catalog, const Registry& registry, Winners which)
      : catalog_(catalog), registry_(registry), which_(which) {}

  Proposals propose(Setting setting) const override { return rank_winners(catalog_, registry_, setting, which_); }

 private:
  const Catalog& catalog_;
  const Registry& registry_;
  Winners which_;
};

// How unlike two problems of one operation and type are. Doubling one of the output's sizes counts about 1.
double distance(const Problem& a, const Problem& b);

}  // namespace tilefit
