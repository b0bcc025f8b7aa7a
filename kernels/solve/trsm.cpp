#include "embedded/kernels/solve/trsm.cl.hpp"
#include "kernels/core/choice.hpp"
#include "kernels/core/plan_set.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

struct Trsm {
  int block = 32;  // Unknowns that are found by substitution at once.
  int group_size = 64;
};

// The product that takes `depth` known elements of each side out of `width` others.
Problem update_problem(const Problem& p, Size width, Size depth) {
  const bool left = p.side == Side::left;
  Problem update{ops::gemm, p.type, Math::native, left ? width : p.m, left ? p.n : width, depth, p.batch};
  (left ? update.transa : update.transb) = p.transa;
  update.align = p.align;
  return update;
}

// Unknowns are halved recursively down to one block, so nearly all the work is in a few large products.
class TrsmPlan final : public Plan {
 public:
  TrsmPlan(const Problem& problem, int block, const Choice& gemm, BuildContext context, Launcher substitute)
      : problem_(problem), substitute_(std::move(substitute)) {
    add_steps({0, order_of(problem)}, true, block);
    for (const Step& step : steps_) {
      if (step.known.size > 0)
        updates_.add(update_of(step), [&] { return build_plan(gemm, update_of(step), context); });
    }
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    for (const Step& step : steps_) {
      const Scalar alpha = step.is_first_touch ? x.alpha : 1;
      step.known.size == 0 ? substitute(queue, x, step.target, alpha) : update(queue, x, step, alpha);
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
  };

  void add_steps(Range range, bool is_untouched, Size block) {
    if (range.size <= block) return steps_.push_back({range, {}, is_untouched});
    const Size half = round_up(ceil_div(range.size, 2), block);
    Range earlier{range.first, half};
    Range later{range.first + half, range.size - half};
    if (!runs_forward(problem_)) std::swap(earlier, later);
    add_steps(earlier, is_untouched, block);
    steps_.push_back({later, earlier, is_untouched});
    add_steps(later, false, block);
  }

  Problem update_of(const Step& step) const { return update_problem(problem_, step.target.size, step.known.size); }
  bool is_left() const { return problem_.side == Side::left; }
  // Whether an equation's coefficients lie in a row of A, and not in a column.
  bool equations_are_rows() const { return is_left() == (problem_.transa == Trans::none); }
  Matrix unknowns(const Matrix& c, Size first) const { return is_left() ? c.from(first, 0) : c.from(0, first); }

  void update(Queue& queue, const Operands& x, const Step& step, Scalar alpha) const {
    const Matrix a = equations_are_rows() ? x.a.from(step.target.first, step.known.first)
                                          : x.a.from(step.known.first, step.target.first);
    const Matrix known = unknowns(x.c, step.known.first);
    const Operands product{
        is_left() ? a : known, is_left() ? known : a, unknowns(x.c, step.target.first), {}, -1, alpha};
    updates_.at(update_of(step)).enqueue(queue, product.with(x.workspace));
  }

  void substitute(Queue& queue, const Operands& x, Range range, Scalar alpha) const {
    const Problem& p = problem_;
    const Size sign = runs_forward(p) ? 1 : -1;
    const Size first = runs_forward(p) ? range.first : range.first + range.size - 1;
    const Size sides = count_of_sides(p);
    substitute_(queue, ceil_div(sides, substitute_.group_size()) * p.batch, sides, static_cast<unsigned>(range.size),
                scalar_argument(p.type, alpha), x.a.from(first, first), sign * (equations_are_rows() ? 1 : x.a.ld),
                sign * (equations_are_rows() ? x.a.ld : 1), int{p.diagonal == Diagonal::unit},
                int{p.transa == Trans::conjugate}, unknowns(x.c, first), sign * (is_left() ? 1 : x.c.ld),
                is_left() ? x.c.ld : Size{1});
  }

  Problem problem_;
  Launcher substitute_;
  std::vector<Step> steps_;
  PlanSet updates_;
};

class TrsmVariant final : public VariantOf<Trsm> {
 public:
  TrsmVariant()
      : VariantOf({.name = "trsm_blocked",
                   .scope = {ops::trsm, blas_types, {"transa", "uplo", "side", "diag"}},
                   .revision = 1,
                   .files = {number_source(), embedded::kernels_solve_trsm},
                   .parameters = {axis("block", &Trsm::block, {8, 16, 32, 64}),
                                  axis("group_size", &Trsm::group_size, {1, 16, 32, 64, 128, 256})}}) {}

  bool suits(Setting /*setting*/) const override { return true; }

  // The largest of its products.
  std::vector<Child> children(const Problem& p) const override {
    const Size half = std::max<Size>(8, order_of(p) / 16 * 8);
    return {{"update", update_problem(p, with_rest_of(order_of(p), half), half)}};
  }

 private:
  Verdict rules(const Trsm& t, Setting setting) const override {
    if (t.group_size > setting.device.max_group_size) return reject("the work-group is too large");
    if (Size{t.block} * t.block * bytes_of(setting.problem.type) > setting.device.local_bytes) {
      return reject("the diagonal block exceeds local memory");
    }
    return accept();
  }

  Verdict prune(const Trsm& t, Setting setting) const override {
    if (t.block > std::max<Size>(8, 2 * order_of(setting.problem) - 1))
      return reject("a smaller block already covers the matrix");
    return t.group_size >= 16 ? accept() : reject("too few work-items share each copy of the block");
  }

  // Narrow blocks mean more launches.
  double estimate(const Trsm& t, Setting setting) const override {
    return t.block >= order_of(setting.problem) ? 1 : 1 / (1 + 16.0 / t.block);
  }

  std::vector<Trsm> suggest(Setting setting) const override {
    const Size order = order_of(setting.problem);
    return {{order <= 8 ? 8 : order <= 16 ? 16 : 32, 64}, {16, 16}, {8, 1}};
  }

  void define_derived(Source& source, const Trsm& /*trsm*/, Setting setting) const override {
    source.define("unrolled", setting.on_cpu() ? 0 : 1);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    return std::make_unique<TrsmPlan>(parts.setting.problem, parts.params.block, parts.choice.children.at("update"),
                                      parts.context, parts.launcher("trsm_block", parts.params.group_size));
  }
};

}  // namespace

const Variant& trsm_blocked() {
  static const TrsmVariant variant;
  return variant;
}

}  // namespace tilefit
