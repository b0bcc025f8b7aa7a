// A family's stored portfolio, which a run may replace only after it has tried each member again.
#pragma once

#include "tuner/portfolio/proposer.hpp"

namespace tilefit {

class Incumbent {
 public:
  Incumbent() = default;
  // Offers the members to the proposer. One that it refuses counts as failed.
  Incumbent(const Portfolio& stored, Proposer& proposer) : rival_(stored) {
    for (const Member& member : stored.members) {
      if (std::optional<Choice> choice = proposer.offer(member.choice)) {
        untried_.push_back(std::move(*choice));
      } else {
        rival_.reset();
      }
    }
  }

  // For any config, a member or not.
  void note_timed(const Choice& choice) { std::erase(untried_, choice); }
  void note_failed(const Choice& choice) {
    if (std::erase(untried_, choice) > 0) rival_.reset();
  }

  bool may_be_replaced() const { return untried_.empty(); }
  // What a new portfolio must beat. Nothing once a member has failed.
  const std::optional<Portfolio>& rival() const { return rival_; }

 private:
  std::optional<Portfolio> rival_;
  std::vector<Choice> untried_;
};

}  // namespace tilefit
