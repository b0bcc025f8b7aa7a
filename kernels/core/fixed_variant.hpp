// What the variants without parameters and without device source have in common.
#pragma once

#include "kernels/core/variant.hpp"

namespace tilefit {

class FixedVariant : public Variant {
 public:
  FixedVariant(std::string_view name, Op op) : name_(name), op_(op) {}

  std::string_view name() const final { return name_; }
  Op op() const final { return op_; }
  const std::vector<Axis>& axes() const final { return axes_; }
  Config base_config() const final { return {}; }
  std::string_view source_hash(std::string_view /*backend*/) const final { return name_; }
  Config canonical(const Config& config, Setting /*setting*/) const final { return config; }
  double fit(const Config& /*config*/, Setting /*setting*/) const final { return 1; }
  Source source(const Config& /*config*/, Setting /*setting*/) const final { return {.name = name_}; }

 private:
  std::string name_;
  Op op_;
  std::vector<Axis> axes_;
};

}  // namespace tilefit
