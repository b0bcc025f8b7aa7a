// Both inverses halve the matrix recursively. The block B beside two diagonal blocks becomes X = -L^-1 B R^-1, by two
// solves with those as they were. That is its part of the triangle's inverse. The inverse of the factored matrix also
// has X^H X added to its earlier diagonal block, and X solved once more with the later one.
#include "embedded/kernels/inverse/by_trsm.cl.hpp"
#include "kernels/core/choice.hpp"
#include "kernels/core/plan_set.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/inverse/inverse.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

struct ByTrsm {
  int block = 32;  // The order of the smallest diagonal blocks.
  int group_size = 32;
};

// Two diagonal blocks from `first` on; or `count` such pairs that follow each other in one matrix.
struct Halving {
  Size first;
  Size earlier;
  Size later;
  Size count = 1;
};

// What is done to the block beside them.
enum class Role { left, right, product, adjoint };
constexpr std::array role_names{"left", "right", "product", "adjoint"};

std::vector<Role> roles_in(const Problem& p) {
  if (p.op == ops::trtri) return {Role::left, Role::right};
  return {Role::left, Role::right, Role::product, Role::adjoint};
}

Problem problem_for(const Problem& p, const Halving& halving, Role role) {
  const bool lower = p.uplo == Uplo::lower;
  Problem step{.op = ops::trsm,
               .type = p.type,
               .m = lower ? halving.later : halving.earlier,
               .n = lower ? halving.earlier : halving.later,
               .batch = p.batch * halving.count,
               .transa = role == Role::adjoint ? adjoint_in(p.type) : Trans::none,
               .uplo = p.uplo,
               .align = p.align};
  if (role == Role::product) {
    step.op = ops::gemm;
    step.m = step.n = halving.earlier;
    step.k = halving.later;
    (lower ? step.transa : step.transb) = adjoint_in(p.type);
    return step;
  }
  step.side = role == Role::left || (role == Role::adjoint && lower) ? Side::left : Side::right;
  step.diagonal = p.diagonal;
  return step;
}

class ByTrsmPlan final : public Plan {
 public:
  ByTrsmPlan(const Problem& problem, int block, const Choice& choice, BuildContext context, Launcher find_zero,
             Launcher invert_blocks)
      : problem_(problem), block_(block), find_zero_(std::move(find_zero)), invert_blocks_(std::move(invert_blocks)) {
    problem.op == ops::trtri ? add_levels() : add_in_order(0, problem.n);
    for (const auto& [halving, role] : steps_) {
      if (!role) continue;
      const Problem step = problem_for(problem, halving, *role);
      const Choice& child = choice.children.at(role_names.at(static_cast<size_t>(*role)));
      plans_.add(step, [&] { return build_plan(child, step, context); });
    }
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    const Problem& p = problem_;
    const bool lower = p.uplo == Uplo::lower;
    const bool is_unit = p.diagonal == Diagonal::unit;
    find_zero_(queue, p.batch, static_cast<int>(is_unit ? 0 : p.n), x.c, x.info.memory, x.info.offset);
    for (const auto& [halving, role] : steps_) {
      if (role) {
        plans_.at(problem_for(p, halving, *role)).enqueue(queue, operands_for(x.c, halving, *role).with(x.workspace));
        continue;
      }
      invert_blocks_(queue, ceil_div(halving.earlier, block_) * p.batch, halving.earlier,
                     x.c.from(halving.first, halving.first), lower ? Size{1} : x.c.ld, lower ? x.c.ld : Size{1},
                     int{is_unit});
    }
  }

  Size workspace_bytes() const override { return plans_.workspace_bytes(); }

 private:
  // Without a role, it inverts the smallest diagonal blocks within the earlier one.
  struct Step {
    Halving halving;
    std::optional<Role> role;
  };

  void add_solves(const Halving& halving) {
    for (const Role role : {Role::left, Role::right}) steps_.push_back({halving, role});
  }

  // The halvings of one size do not depend on each other, so those of a single matrix form a batch.
  void add_levels() {
    const Size n = problem_.n;
    Size half = block_;
    while (2 * half < n) half *= 2;
    for (; half >= block_; half /= 2) {
      for (Size first = 0; first + half < n;) {
        const Size count = problem_.batch == 1 ? std::max<Size>(1, (n - first) / (2 * half)) : 1;
        add_solves({first, half, std::min(half, n - first - half), count});
        first += 2 * half * count;
      }
    }
    steps_.push_back({{0, n, 0}, std::nullopt});
  }

  void add_in_order(Size first, Size order) {
    if (order <= block_) return steps_.push_back({{first, order, 0}, std::nullopt});
    const Size half = round_up(ceil_div(order, 2), block_);
    const Halving halving{first, half, order - half};
    add_solves(halving);
    add_in_order(first, half);
    for (const Role role : {Role::product, Role::adjoint}) steps_.push_back({halving, role});
    add_in_order(first + half, order - half);
  }

  Operands operands_for(Matrix whole, const Halving& halving, Role role) const {
    if (halving.count > 1) whole.stride = 2 * halving.earlier * (whole.ld + 1);
    const Size second = halving.first + halving.earlier;
    const auto [row, column] =
        problem_.uplo == Uplo::lower ? std::pair(second, halving.first) : std::pair(halving.first, second);
    const Matrix between = whole.from(row, column);
    if (role == Role::product) return {between, between, whole.from(halving.first, halving.first), {}, 1, 1};
    const Size corner = role == Role::left ? row : role == Role::right ? column : second;
    return {.a = whole.from(corner, corner), .c = between, .alpha = role == Role::left ? -1 : 1};
  }

  Problem problem_;
  Size block_;
  Launcher find_zero_;
  Launcher invert_blocks_;
  std::vector<Step> steps_;
  PlanSet plans_;
};

class ByTrsmVariant final : public VariantOf<ByTrsm> {
 public:
  ByTrsmVariant(std::string_view name, Op op)
      : VariantOf({.name = name,
                   .scope = {op, blas_types, {"uplo", "diag"}},
                   .revision = 2,
                   .files = {number_source(), embedded::kernels_inverse_by_trsm},
                   .parameters = {axis("block", &ByTrsm::block, {8, 16, 32, 64}),
                                  axis("group_size", &ByTrsm::group_size, {1, 16, 32, 64})}}) {}

  bool suits(Setting /*setting*/) const override { return true; }

  // Those of the largest halving.
  std::vector<Child> children(const Problem& p) const override {
    const Size half = std::max<Size>(8, p.n / 16 * 8);
    std::vector<Child> children;
    for (const Role role : roles_in(p))
      children.push_back(
          {role_names.at(static_cast<size_t>(role)), problem_for(p, {0, half, with_rest_of(p.n, half)}, role)});
    return children;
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

  void define_derived(Source& source, const ByTrsm& /*by_trsm*/, Setting /*setting*/) const override {
    source.define("is_factor", op() == ops::potri ? 1 : 0);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    return std::make_unique<ByTrsmPlan>(parts.setting.problem, parts.params.block, parts.choice, parts.context,
                                        parts.launcher("trtri_find_zero", parts.params.group_size),
                                        parts.launcher("trtri_blocks", parts.params.group_size));
  }
};

}  // namespace

const Variant& trtri_by_trsm() {
  static const ByTrsmVariant variant("trtri_by_trsm", ops::trtri);
  return variant;
}

const Variant& potri_by_trsm() {
  static const ByTrsmVariant variant("potri_by_trsm", ops::potri);
  return variant;
}

}  // namespace tilefit
