// The problems that a variant or a library says it can run. All else is refused, so that it can never pass over an
// attribute that is newer than it is.
#pragma once

#include <algorithm>

#include "kernels/core/operation.hpp"
#include "kernels/core/variant.hpp"

namespace tilefit {

class Scope {
 public:
  // Every attribute that is not among `taken` must have its first value.
  Scope(Op op, TypeSet types, std::initializer_list<std::string_view> taken = {}) : op_(op), types_(types) {
    for (const Attribute* attribute : op->attributes) {
      if (std::ranges::count(taken, attribute->name) == 0) refused_.push_back(attribute);
    }
  }

  Scope and_also(std::initializer_list<std::string_view> taken) const {
    Scope wider = *this;
    std::erase_if(wider.refused_, [&](const Attribute* one) { return std::ranges::count(taken, one->name) > 0; });
    return wider;
  }

  Op op() const { return op_; }

  Verdict admits(const Problem& problem) const {
    if (problem.op != op_) return reject("the kernel is for another operation");
    if (!types_.has(problem.type)) return reject("the kernel is for other types");
    if (problem.align > most_align(problem)) return reject("its groups cannot be that well aligned");
    const auto is_set = [&](const Attribute* attribute) { return attribute->get(problem) != 0; };
    return std::ranges::any_of(refused_, is_set) ? reject("the kernel does not take one of its attributes") : accept();
  }

 private:
  Op op_;
  TypeSet types_;
  std::vector<const Attribute*> refused_;
};

}  // namespace tilefit
