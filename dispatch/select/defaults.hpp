// Proposes what the variants suggest from the device's properties and the shape.
#pragma once

#include "dispatch/select/selector.hpp"

namespace tilefit {

class Defaults final : public Selector {
 public:
  // A second try with other children has no use for the choices without any.
  enum class Which { all, with_children };

  Defaults(const Registry& registry, Resolver resolve, Which which)
      : registry_(registry), resolve_(std::move(resolve)), which_(which) {}

  Proposals propose(Setting setting) const override {
    Proposals proposals;
    for (Choice& choice : default_choices(registry_, setting, resolve_)) {
      if (which_ == Which::with_children && choice.children.empty()) continue;
      std::string description = fmt::format("a default of {}, as no stored winner serves", choice.variant->name());
      proposals.candidates.push_back({.choice = std::move(choice), .description = std::move(description)});
    }
    return proposals;
  }

 private:
  const Registry& registry_;
  Resolver resolve_;
  Which which_;
};

}  // namespace tilefit
