// A variant that only hands its work to others, one after another. It has no parameters and no device source.
#pragma once

#include "kernels/core/fixed_variant.hpp"

namespace tilefit {

class Composite final : public FixedVariant {
 public:
  struct Part {
    std::string_view role;
    Problem (*problem)(const Problem&);
    Operands (*operands)(const Operands&);
  };

  Composite(std::string_view name, Scope scope, std::vector<Part> parts)
      : FixedVariant(name, std::move(scope)), parts_(std::move(parts)) {}

  Verdict worth_trying(const Config& /*config*/, Setting /*setting*/) const override { return accept(); }
  bool suits(Setting /*setting*/) const override { return true; }
  std::vector<Config> suggestions(Setting setting) const override {
    return std::vector<Config>(check({}, setting) ? 1 : 0);
  }
  std::vector<Child> children(const Problem& problem) const override;
  std::unique_ptr<Plan> build(const Choice& choice, const Problem& problem, BuildContext context) const override;

 private:
  std::vector<Part> parts_;
};

}  // namespace tilefit
