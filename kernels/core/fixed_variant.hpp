// What the variants without device source have in common.
#pragma once

#include "kernels/core/scope.hpp"

namespace tilefit {

class FixedVariant : public Variant {
 public:
  FixedVariant(std::string_view name, Scope scope, std::vector<Axis> axes = {})
      : name_(name), scope_(std::move(scope)), axes_(std::move(axes)) {}

  std::string_view name() const final { return name_; }
  Op op() const final { return scope_.op(); }
  const std::vector<Axis>& axes() const final { return axes_; }
  Config base_config() const final {
    Config config;
    for (const Axis& axis : axes_) config.push_back(axis.values.front());
    return config;
  }
  std::string_view source_hash(std::string_view /*backend*/) const final { return name_; }
  Verdict check(const Config& /*config*/, Setting setting) const override { return scope_.admits(setting.problem); }
  Config canonical(const Config& config, Setting /*setting*/) const final { return config; }
  double fit(const Config& /*config*/, Setting /*setting*/) const final { return 1; }
  Source source(const Config& /*config*/, Setting /*setting*/) const final { return {.name = name_}; }

 private:
  std::string name_;
  Scope scope_;
  std::vector<Axis> axes_;
};

}  // namespace tilefit
