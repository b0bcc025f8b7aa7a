#include "apps/bench/foreign_winners.hpp"

#include <algorithm>
#include <unordered_set>

#include "apps/commands/commands.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/output/text_output.hpp"
#include "dispatch/select/stored.hpp"

namespace tilefit {

ForeignWinners::ForeignWinners(const Catalog& catalog, const std::vector<std::string>& selectors,
                               const DeviceInfo& host)
    : auditor_(host, own_workers(), built_in_variants(), warn) {
  const StoredDeviceFilter is_named(selectors);
  std::unordered_set<Problem, ProblemHash> tuned_here;
  for (const Winner& winner : catalog.winners) {
    if (has_backend_of(winner.row.device, host)) {
      tuned_here.insert(winner.problem);
    } else if (is_named(winner.row.device)) {
      winners_.push_back(&winner);
    }
  }
  for (const Winner* winner : winners_) {
    const Problem& problem = winner->problem;
    const bool is_public = std::ranges::none_of(problem.op->attributes, [&](const Attribute* attribute) {
      return attribute->kind == Attribute::Kind::internal && attribute->is_named_in(problem);
    });
    if (is_public && tuned_here.erase(problem) > 0) common_.push_back({problem});
  }
}

std::vector<ForeignWinner> ForeignWinners::examined_for(const Problem& problem) {
  std::vector<ForeignWinner> foreign_winners;
  for (const Winner* winner : winners_) {
    const std::string name = label_of(winner->row.device);
    if (winner->problem != problem || std::ranges::count(foreign_winners, name, &ForeignWinner::name) > 0) continue;
    const Outcome outcome = auditor_.examine(*winner);
    foreign_winners.push_back({name, winner, outcome.is_measured() ? "" : describe(outcome)});
  }
  return foreign_winners;
}

}  // namespace tilefit
