#include "kernels/solve/halving.hpp"

#include "kernels/core/choice.hpp"
#include "kernels/core/plan_set.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

constexpr std::array level_roles{"update", "second_update", "third_update"};

// The product that takes `depth` known elements of each side out of `width` others.
Problem update_problem(const Problem& p, Size width, Size depth) {
  const bool left = p.side == Side::left;
  Problem update{ops::gemm, p.type, Math::native, left ? width : p.m, left ? p.n : width, depth, p.batch};
  (left ? update.transa : update.transb) = p.transa;
  update.align = p.align;
  return update;
}

Matrix unknowns_from(const Problem& p, const Matrix& c, Size first) {
  return p.side == Side::left ? c.from(first, 0) : c.from(0, first);
}

class HalvingPlan final : public Plan {
 public:
  HalvingPlan(const Problem& problem, Size block, const Choice& choice, BuildContext context,
              std::function<void(Queue&, const SolveBlock&)> solve_block)
      : problem_(problem), solve_block_(std::move(solve_block)) {
    add_steps({0, order_of(problem)}, true, block, 0);
    for (const Step& step : steps_) {
      if (step.known.size == 0) continue;
      size_t level = std::min(step.level, level_roles.size() - 1);
      while (level > 0 && !choice.children.contains(level_roles[level])) --level;
      updates_.add(update_of(step),
                   [&] { return build_plan(choice.children.at(level_roles[level]), update_of(step), context); });
    }
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    for (const Step& step : steps_) {
      const Scalar alpha = step.is_first_touch ? x.alpha : 1;
      const auto [first, size] = step.target;
      step.known.size == 0
          ? solve_block_(queue, {x.a.from(first, first), unknowns_from(problem_, x.c, first), size, alpha})
          : update(queue, x, step, alpha);
    }
  }

  Size workspace_bytes() const override { return updates_.workspace_bytes(); }

 private:
  struct Range {
    Size first = 0;
    Size size = 0;
  };

  // Takes the known unknowns out of the target; or, without any, solves for it.
  struct Step {
    Range target;
    Range known;
    bool is_first_touch;
    size_t level;
  };

  void add_steps(Range range, bool is_untouched, Size block, size_t level) {
    if (range.size <= block) return steps_.push_back({range, {}, is_untouched, level});
    const Size half = round_up(ceil_div(range.size, 2), block);
    Range earlier{range.first, half};
    Range later{range.first + half, range.size - half};
    if (!runs_forward(problem_)) std::swap(earlier, later);
    add_steps(earlier, is_untouched, block, level + 1);
    steps_.push_back({later, earlier, is_untouched, level});
    add_steps(later, false, block, level + 1);
  }

  Problem update_of(const Step& step) const { return update_problem(problem_, step.target.size, step.known.size); }

  void update(Queue& queue, const Operands& x, const Step& step, Scalar alpha) const {
    const bool is_left = problem_.side == Side::left;
    const Matrix a = equations_are_rows(problem_) ? x.a.from(step.target.first, step.known.first)
                                                  : x.a.from(step.known.first, step.target.first);
    const Matrix known = unknowns_from(problem_, x.c, step.known.first);
    const Operands product{
        is_left ? a : known, is_left ? known : a, unknowns_from(problem_, x.c, step.target.first), {}, -1, alpha};
    updates_.at(update_of(step)).enqueue(queue, product.with(x.workspace));
  }

  Problem problem_;
  std::function<void(Queue&, const SolveBlock&)> solve_block_;
  std::vector<Step> steps_;
  PlanSet updates_;
};

}  // namespace

ForwardBlock::ForwardBlock(const Problem& trsm, const SolveBlock& block) {
  const Size sign = runs_forward(trsm) ? 1 : -1;
  const Size first = runs_forward(trsm) ? 0 : block.size - 1;
  a = block.a.from(first, first);
  down = sign * (equations_are_rows(trsm) ? 1 : a.ld);
  across = sign * (equations_are_rows(trsm) ? a.ld : 1);
  c = unknowns_from(trsm, block.c, first);
  along = sign * (trsm.side == Side::left ? 1 : c.ld);
  apart = trsm.side == Side::left ? c.ld : 1;
}

std::vector<Child> typical_updates_by_level(const Problem& trsm) {
  std::vector<Child> updates;
  for (size_t level = 0; level < level_roles.size(); ++level) {
    const Size half = std::max<Size>(8, (order_of(trsm) >> level) / 16 * 8);
    updates.push_back({level_roles[level], update_problem(trsm, with_rest_of(order_of(trsm), half), half)});
  }
  return updates;
}

Child typical_update(const Problem& trsm) { return typical_updates_by_level(trsm).front(); }

std::unique_ptr<Plan> plan_by_halves(const Problem& trsm, Size block, const Choice& choice, BuildContext context,
                                     std::function<void(Queue&, const SolveBlock&)> solve_block) {
  return std::make_unique<HalvingPlan>(trsm, block, choice, context, std::move(solve_block));
}

}  // namespace tilefit
