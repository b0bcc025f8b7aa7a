// Proposes the members of a stored portfolio, in the order that their cost models expect.
#pragma once

#include <unordered_map>

#include "dispatch/select/selector.hpp"
#include "kernels/core/portfolio.hpp"

namespace tilefit {

// Without the members that this release cannot read, or that are in quarantine on the device.
Portfolio portfolio_of(const StoredPortfolio& stored, const Catalog& catalog, const Registry& registry,
                       const DeviceInfo& device);

db::MemberRow row_of(const Member& member, const DeviceInfo& device);

// For one device, and one thread at a time.
class StoredPortfolios final : public Selector {
 public:
  // This hardware's, or those of other hardware of its architecture. Both are of this back end.
  enum class Which { own, related };

  struct Found {
    Portfolio portfolio;
    Origin origin;
    bool needs_check;
    std::string description;
  };

  // One that did not beat the defaults serves only where compiling is forbidden, as most of those are then out of
  // reach.
  StoredPortfolios(const Catalog& catalog, const Registry& registry, Which which,
                   Compiling compiling = Compiling::as_needed)
      : catalog_(catalog), registry_(registry), which_(which), compiling_(compiling) {}

  Proposals propose(Setting setting) const override;

  // The one that serves the family; null if none does. It has the family's own type.
  const Found* find(const Problem& family, const DeviceInfo& device) const;

 private:
  std::optional<Found> read(const Problem& family, const DeviceInfo& device) const;

  const Catalog& catalog_;
  const Registry& registry_;
  Which which_;
  Compiling compiling_;
  mutable std::unordered_map<Problem, std::optional<Found>, ProblemHash> found_;
};

// This hardware's own portfolio for the family, or else a related one.
std::optional<StoredPortfolios::Found> serving_portfolio(const Catalog& catalog, const Registry& registry,
                                                         Setting family, Compiling compiling = Compiling::as_needed);

}  // namespace tilefit
