// How a library that lacks variable batches serves one: on padded matrices, or with a call for each size.
#include "kernels/core/layout.hpp"
#include "kernels/libraries/adapters.hpp"

namespace tilefit {

std::vector<SizeClass> size_classes(const Problem& p) {
  const std::vector<Sizes> all = assumed_sizes(p);
  std::vector<SizeClass> classes;
  Corner corner;
  for (const Sizes& sizes : all) {
    Problem own = with_sizes(p, sizes);
    own.batch = ceil_div(p.batch - corner.matrix, std::ssize(all));
    if (p.op->flops(own) > 0) classes.push_back({own, corner, std::ssize(all)});
    ++corner.matrix;
    if (p.grouped != Dimension::none)
      *std::array{&corner.m, &corner.n, &corner.k}[index_of(p.grouped)] += size_of(p.grouped, own);
  }
  return classes;
}

Operands SizeClass::operands_in(const Operands& all) const {
  Operands own = block_of(problem, all, corner);
  for (size_t i = 0; i < slot_count; ++i) own[i].stride *= period;
  own.info = all.info;
  return own;
}

namespace {

// Each class takes the library's first way, or its last. Null if it has none for one, or if that is the first anyway.
std::unique_ptr<Plan> call_for_each_size(Library& library, const Problem& p, bool takes_last) {
  std::vector<std::pair<SizeClass, std::shared_ptr<Plan>>> calls;
  Size workspace_bytes = 0;
  bool has_other_way = false;
  for (const SizeClass& one : size_classes(p)) {
    std::vector<std::unique_ptr<Plan>> ways = library.plans(one.problem);
    if (ways.empty()) return nullptr;
    has_other_way = has_other_way || ways.size() > 1;
    calls.emplace_back(one, std::move(takes_last ? ways.back() : ways.front()));
    workspace_bytes = std::max(workspace_bytes, calls.back().second->workspace_bytes());
  }
  if (takes_last && !has_other_way) return nullptr;
  return plan_of(
      [calls](Queue& queue, const Operands& x) {
        for (const auto& [one, plan] : calls) plan->enqueue(queue, one.operands_in(x));
      },
      workspace_bytes);
}

}  // namespace

std::vector<std::unique_ptr<Plan>> peer_plans(Library& library, const Problem& p) {
  std::vector<std::unique_ptr<Plan>> plans = library.plans(p);
  if (!p.is_variable) return plans;
  // A factor's bounds are filled up with the identity.
  if (p.op->operands[slot::c].access == Access::update)
    std::ranges::move(library.plans(with_sizes(p, {p.m, p.n, p.k})), std::back_inserter(plans));
  for (const bool takes_last : {false, true}) {
    if (std::unique_ptr<Plan> plan = call_for_each_size(library, p, takes_last)) plans.push_back(std::move(plan));
  }
  return plans;
}

}  // namespace tilefit
