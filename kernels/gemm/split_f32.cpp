#include "kernels/gemm/split_f32.hpp"

#include "embedded/kernels/gemm/split_f32.cl.hpp"
#include "kernels/gemm/grid.hpp"
#include "kernels/gemm/tiled.hpp"

namespace tilefit {
namespace {

// As split.cl has them.
constexpr Size line_bytes = 12;
constexpr Size reads = 64;
constexpr Size run = 4;
constexpr int half_bytes = 2;

Size third_of(const Problem& p) { return round_up(p.k, 128); }

// The workspace holds the lines, then the halves of A, then those of B.
struct Places {
  explicit Places(const Problem& p)
      : a(workspace_layout(p.m, 3 * third_of(p), a_is_along_k(p), p.batch, half_bytes)),
        b(workspace_layout(p.n, 3 * third_of(p), b_is_along_k(p), p.batch, half_bytes)),
        a_first(round_up((p.m + p.n) * p.batch * line_bytes, 256)),
        b_first(a_first + bytes_in_workspace(a, half_bytes)),
        end(b_first + bytes_in_workspace(b, half_bytes)) {}

  Layout a;
  Layout b;
  Size a_first;
  Size b_first;
  Size end;
};

Source split_source() { return source_for("gemm_split", Type::f32, std::array{split_f32_file()}); }

class SplittingPlan final : public Plan {
 public:
  SplittingPlan(const Problem& problem, Compiler& compiler, const MakePlan& make, const MakePlan& make_unsplit)
      : problem_(problem),
        places_(problem),
        survey_(helper_launcher(split_source(), "gemm_survey", compiler, {})),
        split_(helper_launcher(split_source(), "gemm_split", compiler)),
        unsplit_(make_unsplit(problem, 0)) {
    Problem deeper = problem;
    deeper.k = 3 * third_of(problem);
    product_ = make(deeper, 0);
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    const Problem& p = problem_;
    Operands halves = x;
    halves.a = {x.workspace, places_.a_first / half_bytes, places_.a.ld, places_.a.stride};
    halves.b = {x.workspace, places_.b_first / half_bytes, places_.b.ld, places_.b.stride};
    queue.fill(x.workspace, 0, places_.a_first);
    prepare(queue, x.a, halves.a, p.m, a_is_along_k(p), 0, 1);
    prepare(queue, x.b, halves.b, p.n, b_is_along_k(p), p.m, 0);
    product_->enqueue(queue, halves);
    unsplit_->enqueue(queue, x);
  }

  Size workspace_bytes() const override { return places_.end; }

 private:
  void prepare(Queue& queue, const Matrix& input, const Matrix& halves, Size outer, bool along_k, Size first_line,
               int low_third) const {
    const Problem& p = problem_;
    const Size lanes = along_k ? 32 : 1;
    const Size third = third_of(p);
    const Size readers = outer * lanes * ceil_div(p.k, reads * lanes) * p.batch;
    const Size runs = (along_k ? third / run * outer : ceil_div(outer, run) * third) * p.batch;
    survey_(queue, ceil_div(readers, survey_.group_size()), outer, p.k, p.batch, input, int{along_k}, halves.memory,
            first_line, p.m + p.n);
    split_(queue, ceil_div(runs, split_.group_size()), outer, p.k, third, p.batch, input, int{along_k}, halves.memory,
           first_line, p.m + p.n, low_third, halves);
  }

  Problem problem_;
  Places places_;
  Launcher survey_;
  Launcher split_;
  std::unique_ptr<Plan> unsplit_;
  std::unique_ptr<Plan> product_;
};

}  // namespace

std::unique_ptr<Plan> with_splitting(const Problem& problem, BuildContext context, const MakePlan& make) {
  const MakePlan make_unsplit = plans_for_unsplit_lines(problem, context.compiler);
  return in_blocks(
      problem, context.workspace_limit, [](const Problem& block) { return Places(block).end; },
      [&](const Problem& block, Size) {
        return std::make_unique<SplittingPlan>(block, context.compiler, make, make_unsplit);
      });
}

std::string_view split_f32_file() { return embedded::kernels_gemm_split_f32; }

}  // namespace tilefit
