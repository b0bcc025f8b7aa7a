#include "kernels/gemm/repack.hpp"

#include "embedded/kernels/gemm/repack.cl.hpp"
#include "kernels/core/plan_set.hpp"
#include "kernels/gemm/grid.hpp"

namespace tilefit {
namespace {

constexpr Size square = 32;
// Blocks of C are multiples of this, which keeps their alignment.
constexpr Size block_unit = 64;

struct Copy {
  Layout layout;  // Empty for an input that is never copied.
  bool turns = false;
};

std::array<Copy, 2> copies_for(const Problem& p, Orientation wanted) {
  const auto copy = [&](Size outer, bool lies_along_k, bool along_k) {
    if (!may_repack(p, lies_along_k, along_k)) return Copy{};
    return Copy{workspace_layout(outer, p.k, along_k, p.batch, bytes_of(p.type)), lies_along_k != along_k};
  };
  return {copy(p.m, a_is_along_k(p), wanted.a_along_k), copy(p.n, b_is_along_k(p), wanted.b_along_k)};
}

Size bytes_of_copies(const Problem& p, Orientation wanted) {
  const auto [a, b] = copies_for(p, wanted);
  return bytes_in_workspace(a.layout, bytes_of(p.type)) + bytes_in_workspace(b.layout, bytes_of(p.type));
}

// In a product of a matrix with its own transpose, or a part of that, this copy holds the other.
std::optional<size_t> larger_of_like_copies(const Problem& p, Orientation wanted) {
  if (a_is_along_k(p) != b_is_along_k(p) || wanted.a_along_k != wanted.b_along_k) return std::nullopt;
  return p.m >= p.n ? 0 : 1;
}

// Each kernel is a program of its own: what a CPU's driver caches of a program are the kernels that have run by then.
std::optional<Launcher> copier_for(const std::array<Copy, 2>& copies, bool turns, Type type, Compiler& compiler) {
  if (std::ranges::none_of(copies, [&](const Copy& copy) { return copy.layout.rows > 0 && copy.turns == turns; }))
    return std::nullopt;
  Source source = source_for("gemm_repack", type, std::array{repack_file()});
  if (turns) source.define("for_turning", 1);
  return helper_launcher(source, turns ? "gemm_turn" : "gemm_repack", compiler);
}

// The copies follow the product's own workspace.
class RepackingPlan final : public Plan {
 public:
  RepackingPlan(const Problem& p, Orientation wanted, Compiler& compiler, std::unique_ptr<Plan> product)
      : element_bytes_(bytes_of(p.type)),
        copies_(copies_for(p, wanted)),
        larger_copy_(larger_of_like_copies(p, wanted)),
        product_(std::move(product)),
        first_byte_(round_up(product_->workspace_bytes(), 256)),
        workspace_bytes_(first_byte_ + bytes_of_copies(p, wanted)),
        repack_(copier_for(copies_, false, p.type, compiler)),
        turn_(copier_for(copies_, true, p.type, compiler)) {}

  void enqueue(Queue& queue, const Operands& x) const override {
    const bool is_one_copy = larger_copy_ && x.a == x.b;
    const Job a = serve(queue, x.a, copies_[is_one_copy ? *larger_copy_ : 0], x.workspace, first_byte_);
    const Job b = is_one_copy ? Job{a.from, a.to}
                              : serve(queue, x.b, copies_[1], x.workspace,
                                      first_byte_ + bytes_in_workspace(copies_[0].layout, element_bytes_));
    if (a.groups + b.groups > 0) {
      (*repack_)(queue, a.groups + b.groups, a.groups, a.rows, a.columns, a.matrices, a.from, a.to, b.rows, b.columns,
                 b.matrices, b.from, b.to);
    }
    Operands repacked = x;
    repacked.a = a.to;
    repacked.b = b.to;
    product_->enqueue(queue, repacked);
  }

  Size workspace_bytes() const override { return workspace_bytes_; }

 private:
  // Where the product finds an input, and what gemm_repack has to do for that.
  struct Job {
    Matrix from;
    Matrix to;
    Size groups = 0;
    Size rows = 0;
    Size columns = 0;
    Size matrices = 0;
  };

  Job serve(Queue& queue, const Matrix& input, const Copy& copy, Memory workspace, Size first_byte) const {
    const auto& [rows, columns, ld, stride, batch] = copy.layout;
    const bool serves =
        !copy.turns && input.align(element_bytes_) == max_align && rows * element_bytes_ % max_align == 0;
    if (rows == 0 || serves) return {input, input};
    const Size matrices = input.stride == 0 ? 1 : batch;
    const Matrix target{workspace, first_byte / element_bytes_, ld, input.stride == 0 ? 0 : stride};
    if (copy.turns) {
      (*turn_)(queue, ceil_div(rows, square) * ceil_div(columns, square) * matrices, columns, rows, input, target);
      return {input, target};
    }
    const Size runs = ceil_div(rows * element_bytes_, max_align) * columns * matrices;
    return {input, target, ceil_div(runs, repack_->group_size()), rows, columns, matrices};
  }

  int element_bytes_;
  std::array<Copy, 2> copies_;
  std::optional<size_t> larger_copy_;
  std::unique_ptr<Plan> product_;
  Size first_byte_;
  Size workspace_bytes_;
  std::optional<Launcher> repack_;
  std::optional<Launcher> turn_;
};

class BlocksPlan final : public Plan {
 public:
  BlocksPlan(const Problem& whole, const Problem& block, Size workspace_limit, const MakePlan& make)
      : whole_(whole), block_(block) {
    for_each_block(
        [&](const Problem& part, Size, Size, Size) { plans_.add(part, [&] { return make(part, workspace_limit); }); });
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    for_each_block([&](const Problem& part, Size row, Size column, Size matrix) {
      plans_.at(part).enqueue(queue, block_of(part, x, {row, column, 0, matrix}));
    });
  }

  Size workspace_bytes() const override { return plans_.workspace_bytes(); }

 private:
  template <class Visit>
  void for_each_block(Visit visit) const {
    Problem part = whole_;
    for (Size matrix = 0; matrix < whole_.batch; matrix += block_.batch) {
      part.batch = std::min(block_.batch, whole_.batch - matrix);
      for (Size column = 0; column < whole_.n; column += block_.n) {
        part.n = std::min(block_.n, whole_.n - column);
        for (Size row = 0; row < whole_.m; row += block_.m) {
          part.m = std::min(block_.m, whole_.m - row);
          visit(part, row, column, matrix);
        }
      }
    }
  }

  Problem whole_;
  Problem block_;
  PlanSet plans_;
};

}  // namespace

Layout workspace_layout(Size outer, Size k, bool along_k, Size batch, int element_bytes) {
  const Size rows = along_k ? k : outer;
  const Size columns = along_k ? outer : k;
  // Long columns start at a cache line.
  const Size ld = round_up(rows, (rows * element_bytes >= 512 ? 128 : max_align) / element_bytes);
  return {rows, columns, ld, ld * columns, batch};
}

std::unique_ptr<Plan> in_blocks(const Problem& problem, Size workspace_limit,
                                const std::function<Size(const Problem&)>& bytes_for, const MakePlan& make) {
  Problem block = problem;
  while (bytes_for(block) > workspace_limit) {
    Size& longer = block.m > block.n ? block.m : block.n;
    if (block.batch > 1) {
      block.batch = ceil_div(block.batch, 2);
    } else if (longer > block_unit && problem.uplo == Uplo::full) {
      longer = round_up(ceil_div(longer, 2), block_unit);
    } else {
      fail(Fault::unsupported, "its copies of the operands need {} bytes of workspace, and the limit is {}",
           bytes_for(block), workspace_limit);
    }
  }
  if (block == problem) return make(problem, workspace_limit);
  return std::make_unique<BlocksPlan>(problem, block, workspace_limit, make);
}

std::unique_ptr<Plan> with_repacking(const Problem& problem, Orientation wanted, BuildContext context,
                                     const MakePlan& make) {
  const auto bytes_for = [&](const Problem& block) { return bytes_of_copies(block, wanted); };
  if (bytes_for(problem) == 0) return make(problem, context.workspace_limit);
  return in_blocks(problem, context.workspace_limit, bytes_for, [&](const Problem& block, Size limit) {
    return std::make_unique<RepackingPlan>(block, wanted, context.compiler,
                                           make(block, (limit - bytes_for(block)) / 256 * 256));
  });
}

std::string_view repack_file() { return embedded::kernels_gemm_repack; }

}  // namespace tilefit
