#include "dispatch/select/stored_portfolios.hpp"

#include "base/text.hpp"
#include "db/portfolios.hpp"
#include "dispatch/select/stored.hpp"

namespace tilefit {
namespace {

// A weight for a term that this release lacks would leave the prediction too low.
std::optional<Member> member_of(const db::MemberRow& row, const Registry& registry) try {
  Member member{choice_of(registry, row.choice)};
  const CostTerms terms = member.choice.variant->cost_terms();
  const std::optional<db::Weights> weights = db::weights_in(row.weights);
  if (!weights || weights->empty() || !member.choice.children.empty()) return std::nullopt;
  if (!std::ranges::equal(member.choice.variant->axes(), member.choice.config, &Axis::has)) return std::nullopt;
  for (const auto& [name, weight] : *weights) {
    const auto term = std::ranges::find(terms, name, &CostTerm::name);
    if (term == terms.end()) return std::nullopt;
    member.weights.at(term - terms.begin()) = weight;
  }
  return member;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Portfolio portfolio_of(const StoredPortfolio& stored, const Catalog& catalog, const Registry& registry,
                       const DeviceInfo& device) {
  Portfolio portfolio{stored.family};
  for (const db::MemberRow& row : stored.members()) {
    if (catalog.quarantine_of(stored.row->family, row.choice, device) != nullptr) continue;
    if (std::optional<Member> member = member_of(row, registry)) portfolio.members.push_back(std::move(*member));
  }
  return portfolio;
}

db::MemberRow row_of(const Member& member, const DeviceInfo& device) {
  const CostTerms terms = member.choice.variant->cost_terms();
  db::Weights weights;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (member.weights[i] > 0) weights[std::string(terms[i].name)] = member.weights[i];
  }
  return {row_of(member.choice, device), db::text_of_weights(weights)};
}

std::optional<StoredPortfolios::Found> StoredPortfolios::read(const Problem& family, const DeviceInfo& device) const {
  std::vector<const StoredPortfolio*> serving;
  for (const StoredPortfolio& stored : catalog_.portfolios) {
    if (stored.family.op != family.op || !are_kin(stored.family.type, family.type)) continue;
    if (!stored.beats_defaults() && compiling_ == Compiling::as_needed) continue;
    Problem retyped = stored.family;
    retyped.type = family.type;
    const Hardware theirs = hardware_of(stored.row->device);
    if (family_of({retyped, device}) == family && stored.row->device.backend == device.software.backend &&
        may_serve(theirs, device.hardware) && (theirs == device.hardware) == (which_ == Which::own))
      serving.push_back(&stored);
  }
  std::ranges::stable_sort(serving, {}, [&](const StoredPortfolio* stored) {
    return std::tuple(!stored->beats_defaults(),
                      std::abs(stored->row->device.compute_units - device.hardware.compute_units), stored->precedence,
                      !has_identity_of(stored->row->device, device), stored->family.type != family.type);
  });

  for (const StoredPortfolio* stored : serving) {
    Portfolio portfolio = portfolio_of(*stored, catalog_, registry_, device);
    if (portfolio.members.empty()) continue;
    portfolio.family = family;
    const auto is_current = [&](const db::MemberRow& member) {
      const Variant* variant = find_variant(registry_, member.choice.kernel);
      return variant != nullptr && variant->source_hash(device.software.backend) == member.choice.source_hash;
    };
    const bool is_verified = stored->origin() == Origin::tuned && stored->family.type == family.type &&
                             has_identity_of(stored->row->device, device) &&
                             std::ranges::all_of(stored->members(), is_current);
    return Found{std::move(portfolio), stored->origin(), !is_verified,
                 fmt::format("the cost model's choice from the portfolio of {}{}", describe_family(stored->family),
                             which_ == Which::own ? "" : " on " + printable(stored->row->device.name))};
  }
  return std::nullopt;
}

const StoredPortfolios::Found* StoredPortfolios::find(const Problem& family, const DeviceInfo& device) const {
  auto known = found_.find(family);
  if (known == found_.end()) known = found_.emplace(family, read(family, device)).first;
  return known->second ? &*known->second : nullptr;
}

Proposals StoredPortfolios::propose(Setting setting) const {
  Proposals proposals;
  const std::optional<Problem> family = family_of(setting);
  const Found* found = family ? find(*family, setting.device) : nullptr;
  if (found == nullptr) return proposals;
  proposals.candidates.reserve(found->portfolio.members.size());
  for (Prediction& prediction : found->portfolio.rank(setting)) {
    proposals.candidates.push_back({std::move(prediction.choice), found->origin, Match::model, found->needs_check,
                                    found->description, family->align, prediction.seconds});
  }
  return proposals;
}

std::optional<StoredPortfolios::Found> serving_portfolio(const Catalog& catalog, const Registry& registry,
                                                         Setting family, Compiling compiling) {
  for (const auto which : {StoredPortfolios::Which::own, StoredPortfolios::Which::related}) {
    const StoredPortfolios stored(catalog, registry, which, compiling);
    if (const StoredPortfolios::Found* found = stored.find(family.problem, family.device)) return *found;
  }
  return std::nullopt;
}

}  // namespace tilefit
