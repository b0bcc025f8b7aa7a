// A variant that only hands its work to others, one after another. It has no parameters and no device source.
#pragma once

#include "kernels/variant.hpp"

namespace tilefit {

class Composite final : public Variant {
 public:
  struct Part {
    std::string_view role;
    Problem (*problem)(const Problem&);
    Operands (*operands)(const Operands&);
  };

  Composite(std::string_view name, Op op, std::vector<Part> parts) : name_(name), op_(op), parts_(std::move(parts)) {}

  std::string_view name() const override { return name_; }
  Op op() const override { return op_; }
  const std::vector<Axis>& axes() const override { return axes_; }
  Config base_config() const override { return {}; }
  const std::string& source_hash() const override { return name_; }
  Verdict check(const Config& config, Setting setting) const override;
  Config canonical(const Config& config, Setting /*setting*/) const override { return config; }
  Verdict worth_trying(const Config& /*config*/, Setting /*setting*/) const override { return accept(); }
  bool suits(Setting /*setting*/) const override { return true; }
  std::vector<Config> suggestions(Setting setting) const override {
    return std::vector<Config>(check({}, setting) ? 1 : 0);
  }
  double fit(const Config& /*config*/, Setting /*setting*/) const override { return 1; }
  std::vector<Child> children(const Problem& problem) const override;
  Source source(const Config& /*config*/, Setting /*setting*/) const override { return {.name = name_}; }
  std::unique_ptr<Plan> build(const Choice& choice, const Problem& problem, BuildContext context) const override;

 private:
  std::string name_;
  Op op_;
  std::vector<Part> parts_;
  std::vector<Axis> axes_;
};

}  // namespace tilefit
