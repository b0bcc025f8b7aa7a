// Both inverses halve the matrix recursively. The block B beside two diagonal blocks becomes X = -L^-1 B R^-1, by two
// solves with those as they were. That is its part of the triangle's inverse. The inverse of the factored matrix also
// has X^H X added to its earlier diagonal block, and X solved once more with the later one.
//
// The smallest diagonal blocks are inverted in place by a work-group each. Or they are far larger, and solved for an
// identity in the workspace: that is three times their arithmetic, in a few launches.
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
  int solved_block = 0;  // Their order instead, where they are solved for an identity.
};

// Two diagonal blocks from `first` on; or `count` such pairs that follow each other in one matrix.
struct Halving {
  Size first;
  Size earlier;
  Size later;
  Size count = 1;
};

// What is done to the block beside them. The last two are for an earlier block without a later one.
enum class Role { left, right, product, adjoint, identity, gram };
constexpr std::array role_names{"left", "right", "product", "adjoint", "identity", "gram"};

// The order of the solved blocks that their kernels are chosen for.
constexpr Size usual_solved_block = 1024;

std::vector<Role> roles_in(const Problem& p) {
  if (p.op == ops::trtri) return {Role::left, Role::right, Role::identity};
  return {Role::left, Role::right, Role::product, Role::adjoint, Role::identity, Role::gram};
}

Problem problem_for(const Problem& p, const Halving& halving, Role role) {
  if (role >= Role::identity) {
    const Halving square{0, halving.earlier, halving.earlier, halving.count};
    return problem_for(p, square, role == Role::identity ? Role::left : Role::product);
  }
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
  ByTrsmPlan(const Problem& problem, const ByTrsm& t, const Choice& choice, BuildContext context, Launcher find_zero,
             Launcher on_blocks)
      : problem_(problem),
        solves_blocks_(t.solved_block > 0),
        block_(solves_blocks_ ? t.solved_block : t.block),
        find_zero_(std::move(find_zero)),
        on_blocks_(std::move(on_blocks)) {
    problem.op == ops::trtri ? add_levels() : add_in_order(0, problem.n);
    for (const auto& [halving, role] : steps_) {
      if (role == Role::identity)
        solved_bytes_ =
            std::max(solved_bytes_, solved(halving).stride * problem.batch * halving.count * bytes_of(problem.type));
    }
    context.workspace_limit = std::max<Size>(0, context.workspace_limit - solved_bytes_) / 256 * 256;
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
      if (role == Role::identity) set_blocks(queue, halving, solved(halving, x.workspace), {});
      if (role) {
        plans_.at(problem_for(p, halving, *role)).enqueue(queue, operands_for(x, halving, *role).with(x.workspace));
      } else if (solves_blocks_) {
        set_blocks(queue, halving, operands_for(x, halving, Role::identity).a, solved(halving, x.workspace));
      } else {
        on_blocks_(queue, ceil_div(halving.earlier, block_) * p.batch, halving.earlier,
                   x.c.from(halving.first, halving.first), lower ? Size{1} : x.c.ld, lower ? x.c.ld : Size{1},
                   int{is_unit});
      }
    }
  }

  Size workspace_bytes() const override { return first_solved_byte() + solved_bytes_; }

 private:
  // Without a role, it inverts the smallest diagonal blocks within the earlier one, or copies solved ones back.
  struct Step {
    Halving halving;
    std::optional<Role> role;
  };

  Size first_solved_byte() const { return round_up(plans_.workspace_bytes(), 256); }

  // Where the earlier blocks are solved.
  Matrix solved(const Halving& halving, Memory workspace = nullptr) const {
    const Size ld = round_up(halving.earlier, 4);
    return {workspace, first_solved_byte() / bytes_of(problem_.type), ld, ld * halving.earlier};
  }

  // To identities, where there is nothing to copy `from`.
  void set_blocks(Queue& queue, const Halving& halving, const Matrix& to, const Matrix& from) const {
    const Size n = halving.earlier;
    on_blocks_(queue, ceil_div(n * n, 8 * Size{on_blocks_.group_size()}) * problem_.batch * halving.count,
               static_cast<unsigned>(n), to, int{from.memory != nullptr}, from, static_cast<int>(problem_.uplo),
               int{problem_.diagonal == Diagonal::unit});
  }

  void add_solves(const Halving& halving) {
    for (const Role role : {Role::left, Role::right}) steps_.push_back({halving, role});
  }

  // The smallest diagonal blocks within so many columns. Those of a single matrix form a batch.
  void add_blocks(Size first, Size order) {
    if (!solves_blocks_) return steps_.push_back({{first, order, 0}, std::nullopt});
    for (const Size end = first + order; first < end;) {
      const Size count = problem_.batch == 1 ? std::max<Size>(1, (end - first) / block_) : 1;
      const Halving blocks{first, std::min(block_, end - first), 0, count};
      steps_.push_back({blocks, Role::identity});
      steps_.push_back({blocks, problem_.op == ops::potri ? std::optional(Role::gram) : std::nullopt});
      first += block_ * count;
    }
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
    add_blocks(0, n);
  }

  void add_in_order(Size first, Size order) {
    if (order <= block_) return add_blocks(first, order);
    const Size half = round_up(ceil_div(order, 2), block_);
    const Halving halving{first, half, order - half};
    add_solves(halving);
    add_in_order(first, half);
    for (const Role role : {Role::product, Role::adjoint}) steps_.push_back({halving, role});
    add_in_order(first + half, order - half);
  }

  Operands operands_for(const Operands& x, const Halving& halving, Role role) const {
    Matrix whole = x.c;
    if (halving.count > 1) whole.stride = (halving.earlier + halving.later) * (whole.ld + 1);
    const Matrix earlier = whole.from(halving.first, halving.first);
    const Matrix inverse = solved(halving, x.workspace);
    if (role == Role::identity) return {.a = earlier, .c = inverse};
    if (role == Role::gram) return {inverse, inverse, earlier};
    const Size second = halving.first + halving.earlier;
    const auto [row, column] =
        problem_.uplo == Uplo::lower ? std::pair(second, halving.first) : std::pair(halving.first, second);
    const Matrix between = whole.from(row, column);
    if (role == Role::product) return {between, between, earlier, {}, 1, 1};
    const Size corner = role == Role::left ? row : role == Role::right ? column : second;
    return {.a = whole.from(corner, corner), .c = between, .alpha = role == Role::left ? -1 : 1};
  }

  Problem problem_;
  bool solves_blocks_;
  Size block_;
  Launcher find_zero_;
  Launcher on_blocks_;
  Size solved_bytes_ = 0;
  std::vector<Step> steps_;
  PlanSet plans_;
};

class ByTrsmVariant final : public VariantOf<ByTrsm> {
 public:
  ByTrsmVariant(std::string_view name, Op op)
      : VariantOf({.name = name,
                   .scope = {op, blas_types, {"uplo", "diag"}},
                   .revision = 3,
                   .files = {number_source(), embedded::kernels_inverse_by_trsm},
                   .parameters = {axis("block", &ByTrsm::block, {8, 16, 32, 64}),
                                  axis("group_size", &ByTrsm::group_size, {1, 16, 32, 64, 128}),
                                  launch_axis("solved_block", &ByTrsm::solved_block, {0, 256, 512, 1024})}}) {}

  bool suits(Setting /*setting*/) const override { return true; }

  // Those of the largest halving.
  std::vector<Child> children(const Problem& p) const override {
    const Size half = std::max<Size>(8, p.n / 16 * 8);
    std::vector<Child> children;
    for (const Role role : roles_in(p)) {
      const Halving typical{0, role < Role::identity ? half : std::clamp<Size>(p.n, 1, usual_solved_block),
                            with_rest_of(p.n, half)};
      children.push_back({role_names.at(static_cast<size_t>(role)), problem_for(p, typical, role)});
    }
    return children;
  }

 private:
  Verdict rules(const ByTrsm& t, Setting setting) const override {
    if (t.group_size > setting.device.max_group_size) return reject("the work-group is too large");
    const bool fits = Size{t.block} * t.block * bytes_of(setting.problem.type) + 16 <= setting.device.local_bytes;
    return fits ? accept() : reject("the diagonal block exceeds local memory");
  }

  ByTrsm simplify(ByTrsm t, Setting setting) const override {
    if (t.solved_block >= std::max<Size>(1, setting.problem.n)) t.solved_block = usual_solved_block;
    if (t.solved_block > 0) t.block = 8;
    return t;
  }

  Verdict prune(const ByTrsm& t, Setting setting) const override {
    return t.block > std::max<Size>(8, 2 * setting.problem.n - 1) ? reject("a smaller block already covers the matrix")
                                                                  : accept();
  }

  // Narrow blocks mean more launches.
  double estimate(const ByTrsm& t, Setting setting) const override {
    const int block = std::max(t.block, t.solved_block);
    return block >= setting.problem.n ? 1 : 1 / (1 + 16.0 / block);
  }

  std::vector<ByTrsm> suggest(Setting setting) const override {
    if (setting.on_cpu()) return {{32, 32}, {16, 16}, {8, 1}, {8, 16, 256}};
    return {{32, 128, usual_solved_block}, {32, 32}, {16, 16}, {8, 1}};
  }

  void define_derived(Source& source, const ByTrsm& /*by_trsm*/, Setting /*setting*/) const override {
    source.define("is_factor", op() == ops::potri ? 1 : 0);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const ByTrsm& t = parts.params;
    return std::make_unique<ByTrsmPlan>(
        parts.setting.problem, t, parts.choice, parts.context, parts.launcher("trtri_find_zero", t.group_size),
        parts.launcher(t.solved_block > 0 ? "trtri_set_blocks" : "trtri_blocks", t.group_size));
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
