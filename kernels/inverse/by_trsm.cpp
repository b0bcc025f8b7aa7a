// Halves the matrix recursively. The block B beside two diagonal blocks becomes -L^-1 B R^-1, by two solves with those
// as they were; the smallest diagonal blocks are inverted last, all at once.
#include "embedded/kernels/inverse/by_trsm.cl.hpp"
#include "kernels/core/choice.hpp"
#include "kernels/core/plan_set.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/inverse/trtri.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

struct ByTrsm {
  int block = 32;  // The order of the smallest diagonal blocks.
  int group_size = 32;
};

// For the block between diagonal blocks of these orders.
Problem solve_problem(const Problem& p, Size earlier, Size later, Side side) {
  const bool lower = p.uplo == Uplo::lower;
  return {.op = ops::trsm,
          .type = p.type,
          .m = lower ? later : earlier,
          .n = lower ? earlier : later,
          .batch = p.batch,
          .uplo = p.uplo,
          .align = p.align,
          .side = side,
          .diagonal = p.diagonal};
}

class ByTrsmPlan final : public Plan {
 public:
  ByTrsmPlan(const Problem& problem, int block, const Choice& choice, BuildContext context, Launcher find_zero,
             Launcher invert_blocks)
      : problem_(problem), block_(block), find_zero_(std::move(find_zero)), invert_blocks_(std::move(invert_blocks)) {
    add_halvings(0, problem.n);
    for (const Halving& halving : halvings_) {
      for (const auto& [role, side] : {std::pair("left", Side::left), {"right", Side::right}}) {
        const Problem solve = solve_problem(problem, halving.earlier, halving.later, side);
        const Choice& child = choice.children.at(role);
        solves_.add(solve, [&] { return build_plan(child, solve, context); });
      }
    }
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    const Problem& p = problem_;
    const bool lower = p.uplo == Uplo::lower;
    const bool is_unit = p.diagonal == Diagonal::unit;
    find_zero_(queue, p.batch, static_cast<int>(is_unit ? 0 : p.n), x.c, x.info.memory, x.info.offset);
    for (const auto& [first, earlier, later] : halvings_) {
      const Size row = lower ? first + earlier : first;
      const Size column = lower ? first : first + earlier;
      const Matrix between = x.c.from(row, column);
      solves_.at(solve_problem(p, earlier, later, Side::left))
          .enqueue(queue, {.a = x.c.from(row, row), .c = between, .alpha = -1, .workspace = x.workspace});
      solves_.at(solve_problem(p, earlier, later, Side::right))
          .enqueue(queue, {.a = x.c.from(column, column), .c = between, .workspace = x.workspace});
    }
    invert_blocks_(queue, ceil_div(p.n, block_) * p.batch, p.n, x.c, lower ? Size{1} : x.c.ld, lower ? x.c.ld : Size{1},
                   int{is_unit});
  }

  Size workspace_bytes() const override { return solves_.workspace_bytes(); }

 private:
  struct Halving {
    Size first;
    Size earlier;
    Size later;
  };

  void add_halvings(Size first, Size order) {
    if (order <= block_) return;
    const Size half = round_up(ceil_div(order, 2), block_);
    halvings_.push_back({first, half, order - half});
    add_halvings(first, half);
    add_halvings(first + half, order - half);
  }

  Problem problem_;
  Size block_;
  Launcher find_zero_;
  Launcher invert_blocks_;
  std::vector<Halving> halvings_;
  PlanSet solves_;
};

class ByTrsmVariant final : public VariantOf<ByTrsm> {
 public:
  ByTrsmVariant()
      : VariantOf({.name = "trtri_by_trsm",
                   .scope = {ops::trtri, blas_types, {"uplo", "diag"}},
                   .revision = 1,
                   .files = {number_source(), embedded::kernels_inverse_by_trsm},
                   .parameters = {axis("block", &ByTrsm::block, {8, 16, 32, 64}),
                                  axis("group_size", &ByTrsm::group_size, {1, 16, 32, 64})}}) {}

  bool suits(Setting /*setting*/) const override { return true; }

  // The largest of its solves.
  std::vector<Child> children(const Problem& p) const override {
    const Size half = std::max<Size>(8, p.n / 16 * 8);
    return {{"left", solve_problem(p, half, with_rest_of(p.n, half), Side::left)},
            {"right", solve_problem(p, half, with_rest_of(p.n, half), Side::right)}};
  }

 private:
  Verdict rules(const ByTrsm& t, Setting setting) const override {
    if (t.group_size > setting.device.max_group_size) return reject("the work-group is too large");
    const bool fits = Size{t.block} * t.block * bytes_of(setting.problem.type) + 16 <= setting.device.local_bytes;
    return fits ? accept() : reject("the diagonal block exceeds local memory");
  }

  Verdict prune(const ByTrsm& t, Setting setting) const override {
    return t.block > std::max<Size>(8, 2 * setting.problem.n - 1) ? reject("a smaller block already covers the matrix")
                                                                  : accept();
  }

  // Narrow blocks mean more launches.
  double estimate(const ByTrsm& t, Setting setting) const override {
    return t.block >= setting.problem.n ? 1 : 1 / (1 + 16.0 / t.block);
  }

  std::vector<ByTrsm> suggest(Setting /*setting*/) const override { return {{32, 32}, {16, 16}, {8, 1}}; }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    return std::make_unique<ByTrsmPlan>(parts.setting.problem, parts.params.block, parts.choice, parts.context,
                                        parts.launcher("trtri_find_zero", parts.params.group_size),
                                        parts.launcher("trtri_blocks", parts.params.group_size));
  }
};

}  // namespace

const Variant& trtri_by_trsm() {
  static const ByTrsmVariant variant;
  return variant;
}

}  // namespace tilefit
