// Says which config a family's search should compile next.
#pragma once

#include <deque>
#include <set>

#include "kernels/check/random.hpp"
#include "kernels/core/portfolio.hpp"

namespace tilefit {

// A portfolio's config, and a problem on which it is the fastest.
struct Leader {
  Choice choice;
  Problem problem;
};

// Its proposals have the last value on their per-call axis, with which they use all their helper kernels.
class Proposer {
 public:
  // The problems have the family's alignment.
  Proposer(const Problem& family, const DeviceInfo& device, const Registry& registry,
           const std::vector<Problem>& problems, std::uint64_t seed);

  // To come before all else, in the form that is returned. Nothing if it is not new, or the rules refuse it.
  std::optional<Choice> offer(Choice choice);
  // Never to come.
  void rule_out(Choice choice) { take(choice); }

  // In turns: what the variants suggest, what serves the family's siblings, and a variation of a leader. Nothing if
  // none is new.
  std::optional<Choice> next(const std::vector<Choice>& siblings, const std::vector<Leader>& leaders);

 private:
  bool take(Choice& choice);
  std::optional<Choice> take_first(std::deque<Choice>& choices);
  std::optional<Choice> vary(const std::vector<Leader>& leaders);
  size_t below(size_t bound) { return static_cast<size_t>((random_.real() + 1) / 2 * static_cast<double>(bound)); }

  Problem family_;
  const DeviceInfo& device_;
  std::deque<Choice> offers_;
  std::deque<Choice> suggestions_;
  std::set<std::pair<const Variant*, Config>> taken_;
  Random random_;
  int turn_ = 0;
};

}  // namespace tilefit
