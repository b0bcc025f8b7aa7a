#include "embedded/kernels/cholesky/blocked.cl.hpp"
#include "kernels/choice.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/variant_of.hpp"

namespace tilefit {
namespace {

struct Blocked {
  int block = 32;         // Columns that the panel kernels factor at once.
  int outer_block = 256;  // Columns that are factored before the rest of the matrix is updated.
  int group_size = 64;
  int lanes = 1;            // Rows that a work-item solves for at once, as a vector.
  int local_pad = 0;        // Elements after each line of the diagonal block in local memory.
  int local_transpose = 0;  // Whether those lines are rows.
  int passes = 1;           // How many times a work-item does so, with one copy of the diagonal block.
};

// The product that takes `depth` finished columns out of the next `width`, which are `height` long.
Problem update_problem(const Problem& p, Size height, Size width, Size depth) {
  const bool lower = p.uplo == Uplo::lower;
  Problem update = p;
  update.op = Op::gemm;
  update.math = Math::native;
  update.m = lower ? height : width;
  update.n = lower ? width : height;
  update.k = depth;
  (lower ? update.transb : update.transa) = Trans::transpose;
  return update;
}

// Columns are halved recursively down to one block, except that the left part is never wider than the outer block.
// The products within an outer block are narrow and those after it are wide, so each kind has its own GEMM.
class BlockedPlan final : public Plan {
 public:
  BlockedPlan(const Blocked& blocked, const Problem& problem, const Choice& choice, BuildContext context,
              Launcher diagonal, Launcher solve)
      : blocked_(blocked), problem_(problem), diagonal_(std::move(diagonal)), solve_(std::move(solve)) {
    // An empty matrix has one step too, which writes its info.
    for (Size first = 0; first < std::max<Size>(problem.n, 1); first += blocked.outer_block) {
      const Size width = std::min<Size>(blocked.outer_block, problem.n - first);
      add_panel(first, width, choice.children.at("panel"), context);
      const Size rest = problem.n - first - width;
      if (rest > 0) add_update(first, width, rest, choice.children.at("trailing"), context);
    }
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    const Problem& p = problem_;
    const int upper = p.uplo == Uplo::upper ? 1 : 0;
    const Size group_rows = Size{blocked_.group_size} * blocked_.lanes * blocked_.passes;
    for (const Step& step : steps_) {
      const Size next = step.first + step.width;
      if (step.update) {
        const Matrix finished = upper != 0 ? x.c.from(step.first, next) : x.c.from(next, step.first);
        step.update->enqueue(queue, {finished, finished, x.c.from(next, next), {}, -1, 1, x.workspace});
        continue;
      }
      const Matrix block = x.c.from(step.first, step.first);
      diagonal_(queue, p.batch, step.first, static_cast<unsigned>(step.width), block, upper, x.info.memory,
                x.info.offset);
      solve_(queue, ceil_div(p.n - next, group_rows) * p.batch, p.n - next, group_rows, block, upper);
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

  void add_panel(Size first, Size width, const Choice& gemm, BuildContext context) {
    if (width <= blocked_.block) return steps_.push_back({first, width, nullptr});
    const Size left = round_up(ceil_div(width, 2), blocked_.block);
    add_panel(first, left, gemm, context);
    add_update(first, left, width - left, gemm, context);
    add_panel(first + left, width - left, gemm, context);
  }

  void add_update(Size first, Size depth, Size width, const Choice& gemm, BuildContext context) {
    steps_.push_back(
        {first, depth, build_plan(gemm, update_problem(problem_, problem_.n - first - depth, width, depth), context)});
    workspace_bytes_ = std::max(workspace_bytes_, steps_.back().update->workspace_bytes());
  }

  Blocked blocked_;
  Problem problem_;
  Launcher diagonal_;
  Launcher solve_;
  std::vector<Step> steps_;
  Size workspace_bytes_ = 0;
};

class BlockedVariant final : public VariantOf<Blocked> {
 public:
  BlockedVariant()
      : VariantOf({.name = "cholesky_blocked",
                   .op = Op::potrf,
                   .revision = 1,
                   .files = {embedded::kernels_cholesky_blocked},
                   .parameters = {
                       axis("block", &Blocked::block, {8, 16, 32, 64}),
                       launch_axis("outer_block", &Blocked::outer_block, {64, 128, 192, 256, 384, 512, 768, 1024}),
                       axis("group_size", &Blocked::group_size, {1, 2, 4, 8, 16, 32, 64, 128, 256}),
                       axis("lanes", &Blocked::lanes, {1, 2, 4, 8, 16}),
                       axis("local_pad", &Blocked::local_pad, {0, 1, 4}),
                       axis("local_transpose", &Blocked::local_transpose, {0, 1}),
                       launch_axis("passes", &Blocked::passes, {1, 4, 16, 64}),
                   }}) {}

  bool suits(Setting /*setting*/) const override { return true; }

  // Sizes from where most of each role's time is spent.
  std::vector<Child> children(const Problem& p) const override {
    const auto share = [&](Size percent) { return std::max<Size>(8, p.n * percent / 100 / 8 * 8); };
    const Size height = with_rest_of(p.n, share(50));
    const Size width = std::min<Size>(64, share(25));
    const Size trailing = with_rest_of(p.n, share(65));
    return {{"panel", update_problem(p, height, width, width)},
            {"trailing", update_problem(p, trailing, trailing, std::min<Size>(p.n >= 8192 ? 512 : 256, share(25)))}};
  }

 private:
  static bool on_cpu(Setting setting) { return setting.device.kind == DeviceKind::cpu; }

  Verdict rules(const Blocked& b, Setting setting) const override {
    if (b.group_size > setting.device.max_group_size) return reject("the work-group is too large");
    if (!on_cpu(setting) && (b.lanes > 1 || b.passes > 1)) return reject("only a CPU takes several rows per work-item");
    if (Size{b.block} * (b.block + b.local_pad + 1) * bytes_of(setting.problem.type) > setting.device.local_bytes) {
      return reject("the diagonal block exceeds local memory");
    }
    return accept();
  }

  Verdict prune(const Blocked& b, Setting setting) const override {
    const Size n = setting.problem.n;
    if (b.block > std::max<Size>(8, 2 * n - 1) || b.outer_block > std::max<Size>(64, 2 * n - 1)) {
      return reject("a smaller block already covers the matrix");
    }
    if (on_cpu(setting) ? b.group_size > 8 : b.group_size < 32)
      return reject("the work-group does not suit the device");
    if (on_cpu(setting) && n > 64 && 2 * b.lanes * bytes_of(setting.problem.type) < setting.device.vector_bytes) {
      return reject("the vectors do not fill a register");
    }
    return accept();
  }

  // Narrow blocks mean more launches, and more passes over the matrix.
  double estimate(const Blocked& b, Setting setting) const override {
    const auto loss = [&](int width, double half_speed_at) {
      return width >= setting.problem.n ? 0 : half_speed_at / width;
    };
    return 1 / (1 + loss(b.block, 16) + loss(b.outer_block, 32));
  }

  std::vector<Blocked> suggest(Setting setting) const override {
    const Size n = setting.problem.n;
    Blocked first{.block = n <= 8 ? 8 : n <= 16 ? 16 : 32, .outer_block = n >= 8192 ? 512 : 256};
    if (on_cpu(setting)) {
      first.group_size = 1;
      first.lanes = std::clamp(setting.device.vector_bytes / bytes_of(setting.problem.type), 1, 16);
      first.passes = 16;
    } else {
      first.group_size = n <= 32 ? 32 : 128;
      first.local_pad = 4;
    }
    Blocked wider = first;
    if (n > 32) wider.block = 64;
    return {first, wider, {.block = 16, .group_size = 16}, {.block = 8, .group_size = 1}};
  }

  void define_derived(Source& source, const Blocked& /*blocked*/, Setting setting) const override {
    source.define("unrolled", on_cpu(setting) ? 0 : 1);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    return std::make_unique<BlockedPlan>(parts.params, parts.setting.problem, parts.choice, parts.context,
                                         parts.launcher("cholesky_diagonal", parts.params.group_size),
                                         parts.launcher("cholesky_solve", parts.params.group_size));
  }
};

}  // namespace

const Variant& cholesky_blocked() {
  static const BlockedVariant variant;
  return variant;
}

}  // namespace tilefit
