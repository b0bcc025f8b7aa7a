#include "kernels/core/operation.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tilefit {

const Attribute* Operation::attribute(std::string_view attribute_name) const {
  const auto found = std::ranges::find(attributes, attribute_name, &Attribute::name);
  return found != attributes.end() && (*found)->kind != Attribute::Kind::internal ? *found : nullptr;
}

std::vector<const Attribute*> all_attributes() {
  std::vector<const Attribute*> all;
  for (const bool is_basic : {true, false}) {
    for (const Op op : operations()) {
      for (const Attribute* attribute : op->attributes) {
        const bool is_due =
            attribute->kind != Attribute::Kind::internal && (attribute->kind == Attribute::Kind::basic) == is_basic;
        if (is_due && std::ranges::count(all, attribute) == 0) all.push_back(attribute);
      }
    }
  }
  return all;
}

Problem usual_problem(Op op, Type type) {
  Problem problem{op, type};
  for (const Attribute* attribute : op->attributes) attribute->set(problem, attribute->usual);
  return problem;
}

Problem without_epilogue(Problem problem) {
  for (const Attribute* attribute : problem.op->attributes) {
    if (attribute->kind == Attribute::Kind::epilogue) attribute->set(problem, 0);
  }
  return problem;
}

void require_kernels_for(Op op, Type type) {
  if (op->types.has(type)) return;
  std::vector<std::string_view> names;
  for (size_t i = 0; i < type_facts.size(); ++i) {
    if (op->types.has(static_cast<Type>(i))) names.push_back(type_facts[i].name);
  }
  fail(Fault::unsupported, "there is no {} in {}; use {}", name_of(op), name_of(type), listed(names, "or"));
}

void require_support(const Problem& problem, const DeviceInfo& device) {
  require_kernels_for(problem.op, problem.type);
  if (needs_f64(problem.type) && !device.has_f64) fail(Fault::unsupported, "{} has no f64 arithmetic", device.name);
}

Problem fraction_of_order(const Problem& problem) {
  Problem part = problem;
  if (problem.batch >= 16) {
    part.batch /= 16;
  } else {
    part.n = std::max<Size>(1, with_rest_of(problem.n, problem.n / 32 * 4));
  }
  return part;
}

}  // namespace tilefit
