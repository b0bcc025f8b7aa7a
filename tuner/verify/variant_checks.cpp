#include "tuner/verify/variant_checks.hpp"

#include "kernels/core/layout.hpp"
#include "kernels/core/operation.hpp"

namespace tilefit {
namespace {

struct Extents {
  Size order;
  Size other;
  Size batch;
};

// Large enough for several tiles, blocks and launches; then few sides; then a batch of small matrices.
constexpr auto all_extents = std::to_array<Extents>({{640, 320, 1}, {640, 1, 1}, {12, 4, 1000}});

Problem problem_of(Op op, Type type, const Extents& sizes, bool is_usual) {
  Problem p = usual_problem(op, type);
  const Size odd = is_usual ? 0 : 1;
  p.m = op->has_m ? sizes.order + odd : 0;
  p.n = (op->has_m ? sizes.other : sizes.order) + odd;
  p.k = op->has_k ? (op->has_m ? sizes.order : sizes.other) + odd : 0;
  p.batch = sizes.batch + odd;
  for (const Attribute* attribute : op->attributes) {
    if (is_usual || attribute->kind != Attribute::Kind::basic) continue;
    // The last value that the operation takes beside the others.
    for (auto value = static_cast<int>(attribute->values.size()); value-- > 0;) {
      Problem other = p;
      attribute->set(other, value);
      try {
        if (op->require_valid != nullptr) op->require_valid(other);
      } catch (const Error&) {
        continue;
      }
      if (attribute->get(other) == attribute->get(p)) continue;
      p = other;
      break;
    }
  }
  p.align = packed_align(p);
  return p;
}

}  // namespace

std::vector<VariantCheck> checks_of(const Variant& variant, const Registry& registry, const DeviceInfo& device) {
  std::vector<VariantCheck> checks;
  for (const Type type : {Type::f32, Type::f64, Type::f16, Type::bf16, Type::c32, Type::c64, Type::e4m3, Type::i8}) {
    if (!variant.op()->types.has(type) || (needs_f64(type) && !device.has_f64)) continue;
    for (const bool is_usual : {true, false}) {
      std::vector<Problem> problems;
      problems.reserve(std::size(all_extents));
      for (const Extents& sizes : all_extents) problems.push_back(problem_of(variant.op(), type, sizes, is_usual));
      std::erase_if(problems, [&](const Problem& p) { return variant.suggestions({p, device}).empty(); });
      std::stable_partition(problems.begin(), problems.end(), [&](const Problem& p) {
        return variant.suits({p, device});
      });
      if (problems.empty()) continue;
      const Problem& problem = problems.front();
      const std::vector<Config> configs = variant.suggestions({problem, device});
      checks.push_back({problem, with_children(variant, is_usual ? configs.front() : configs.back(), problem,
                                               first_defaults(registry, device))});
    }
  }
  return checks;
}

}  // namespace tilefit
