#include "kernels/cholesky/recursion.hpp"

#include "kernels/core/choice.hpp"
#include "kernels/gemm/split_f32.hpp"

namespace tilefit {
namespace {

class RecursivePlan final : public Plan {
 public:
  RecursivePlan(const Recursion& recursion, const Problem& problem, BuildContext context)
      : problem_(problem), factor_panel_(recursion.factor_panel), workspace_bytes_(recursion.panel_workspace_bytes) {
    Size first = 0;
    for (; problem.n - first > std::max(recursion.tail, recursion.outer_block); first += recursion.outer_block) {
      add_block(first, recursion.outer_block, recursion, context);
      add_update(first, recursion.outer_block, problem.n - first - recursion.outer_block, recursion.trailing, context);
    }
    add_block(first, problem.n - first, recursion, context);  // An empty matrix needs its info too.
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    for (const auto& [first, width, update] : steps_) {
      if (!update) {
        factor_panel_(queue, x, first, width);
        continue;
      }
      const Size next = first + width;
      const Matrix finished = problem_.uplo == Uplo::upper ? x.c.from(first, next) : x.c.from(next, first);
      update->enqueue(queue, {finished, finished, x.c.from(next, next), {}, -1, 1, x.workspace});
    }
  }

  Size workspace_bytes() const override { return workspace_bytes_; }

 private:
  // Factors these columns; or, with an update, takes them out of those that follow.
  struct Step {
    Size first;
    Size width;
    std::unique_ptr<Plan> update;
  };

  void add_block(Size first, Size width, const Recursion& recursion, BuildContext context) {
    if (width <= recursion.panel || problem_.n - first <= recursion.tail)
      return steps_.push_back({first, width, nullptr});
    const Size left = round_up(ceil_div(width, 2), recursion.panel);
    add_block(first, left, recursion, context);
    add_update(first, left, width - left, recursion.within, context);
    add_block(first + left, width - left, recursion, context);
  }

  void add_update(Size first, Size depth, Size width, Updater updater, BuildContext context) {
    const Problem update = update_problem(problem_, problem_.n - first - depth, width, depth, updater.math);
    steps_.push_back({first, depth, build_plan(updater.gemm, update, context)});
    workspace_bytes_ = std::max(workspace_bytes_, steps_.back().update->workspace_bytes());
  }

  Problem problem_;
  FactorPanel factor_panel_;
  std::vector<Step> steps_;
  Size workspace_bytes_;
};

}  // namespace

Problem update_problem(const Problem& potrf, Size height, Size width, Size depth, Math math) {
  const bool lower = potrf.uplo == Uplo::lower;
  Problem update = potrf;
  update.op = ops::gemm;
  update.math = math;
  update.m = lower ? height : width;
  update.n = lower ? width : height;
  update.k = depth;
  (lower ? update.transb : update.transa) = adjoint_in(potrf.type);
  return update;
}

Problem typical_trailing_update(const Problem& potrf, Size most_depth) {
  const Size order = with_rest_of(potrf.n, std::max<Size>(8, potrf.n * 65 / 800 * 8));
  // A GEMM in split arithmetic must stay acceptable on the small matrices that check it.
  const Size least_depth = potrf.math == Math::split ? least_split_depth : 8;
  return update_problem(potrf, order, order, std::clamp(potrf.n / 32 * 8, least_depth, most_depth), potrf.math);
}

FactorPanel in_two_launches(const Problem& potrf, Launcher diagonal, Launcher solve,
                            std::function<Size(Size)> group_rows) {
  return [p = potrf, diagonal = std::move(diagonal), solve = std::move(solve), group_rows = std::move(group_rows)](
             Queue& queue, const Operands& x, Size first, Size width) {
    const int upper = p.uplo == Uplo::upper ? 1 : 0;
    const Matrix block = x.c.from(first, first);
    diagonal(queue, p.batch, first, static_cast<int>(width), block, upper, x.info.memory, x.info.offset);
    if (const Size below = p.n - first - width; below > 0) {
      const Size rows = group_rows(below);
      solve(queue, ceil_div(below, rows) * p.batch, below, rows, block, upper);
    }
  };
}

std::unique_ptr<Plan> plan_on(const Recursion& recursion, const Problem& potrf, BuildContext context) {
  return std::make_unique<RecursivePlan>(recursion, potrf, context);
}

}  // namespace tilefit
