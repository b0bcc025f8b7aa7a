#include "embedded/kernels/update/rotation.cl.hpp"
#include "embedded/kernels/update/rotations.cl.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/update/update.hpp"

namespace tilefit {
namespace {

struct Rotations {
  int group_size = 64;  // Also the width of a panel.
  int rank = 16;        // Vectors in one pass over the factor.
};

// Takes as many vectors and matrices at a time as the workspace holds.
class RotationsPlan final : public Plan {
 public:
  RotationsPlan(const Problem& problem, const Rotations& rotations, Size workspace_limit, Launcher diagonal,
                Launcher below)
      : problem_(problem), diagonal_(std::move(diagonal)), below_(std::move(below)) {
    const Size vector_bytes = (problem.n + 2 * Size{rotations.group_size}) * bytes_of(problem.type);
    const Size room = std::max<Size>(1, std::min(workspace_limit, most_workspace) / vector_bytes);
    rank_ = std::min({problem.k, Size{rotations.rank}, room});
    matrices_ = std::min(problem.batch, room / std::max<Size>(1, rank_));
    workspace_bytes_ = matrices_ * rank_ * vector_bytes;
  }

  // Without vectors or without columns, one launch still gives info.
  void enqueue(Queue& queue, const Operands& x) const override {
    const Problem& p = problem_;
    for (Size matrix = 0; matrix < p.batch; matrix += matrices_) {
      for (Size vector = 0; vector == 0 || vector < p.k; vector += std::max<Size>(1, rank_)) {
        add_vectors(queue, block_of(p, x, {.k = vector, .matrix = matrix}), std::min(rank_, p.k - vector),
                    std::min(matrices_, p.batch - matrix), vector == 0);
      }
    }
  }

  Size workspace_bytes() const override { return workspace_bytes_; }

 private:
  // More would only leave the caches.
  static constexpr Size most_workspace = Size{32} << 20;

  void add_vectors(Queue& queue, const Operands& x, Size rank, Size matrices, bool is_fresh) const {
    const Size n = rank > 0 ? problem_.n : 0;
    const Size width = diagonal_.group_size();
    const bool is_upper = problem_.uplo == Uplo::upper;
    const bool is_adjoint = problem_.transa != Trans::none;
    for (Size first = 0; first == 0 || first < n; first += width) {
      const auto launch = [&](const Launcher& kernel, Size groups, const auto&... more) {
        kernel(queue, groups, n, static_cast<int>(rank), first, x.c, is_upper ? x.c.ld : Size{1},
               is_upper ? Size{1} : x.c.ld, int{is_upper}, x.a, is_adjoint ? x.a.ld : Size{1},
               is_adjoint ? Size{1} : x.a.ld, int{is_adjoint}, x.workspace, more...);
      };
      launch(diagonal_, matrices, int{is_fresh && first == 0}, x.info.memory, x.info.offset);
      if (first + width < n) launch(below_, ceil_div(n - first - width, width) * matrices);
    }
  }

  Problem problem_;
  Launcher diagonal_;
  Launcher below_;
  Size rank_;
  Size matrices_;
  Size workspace_bytes_;
};

class RotationsVariant final : public VariantOf<Rotations> {
 public:
  RotationsVariant()
      : VariantOf({.name = "update_rotations",
                   .scope = update_scope(),
                   .revision = 1,
                   .files = {number_source(), embedded::kernels_update_rotation, embedded::kernels_update_rotations},
                   .parameters = {axis("group_size", &Rotations::group_size, {1, 4, 8, 16, 32, 64, 128}),
                                  launch_axis("rank", &Rotations::rank, {1, 4, 16, 64})}}) {}

  bool suits(Setting /*setting*/) const override { return true; }

 private:
  Verdict rules(const Rotations& r, Setting setting) const override {
    return r.group_size <= setting.device.max_group_size ? accept() : reject("the work-group is too large");
  }

  Rotations simplify(Rotations r, Setting setting) const override {
    if (r.rank >= setting.problem.k && Rotations{}.rank >= setting.problem.k) r.rank = Rotations{}.rank;
    return r;
  }

  Verdict prune(const Rotations& r, Setting setting) const override {
    if (r.group_size == 1 && setting.device.max_group_size >= 4) return reject("each column would take two launches");
    return r.group_size > std::max<Size>(4, 2 * setting.problem.n - 1)
               ? reject("a narrower panel already covers the matrix")
               : accept();
  }

  // Narrow panels mean more launches.
  double estimate(const Rotations& r, Setting setting) const override {
    return r.group_size >= setting.problem.n ? 1 : 1 / (1 + 16.0 / r.group_size);
  }

  std::vector<Rotations> suggest(Setting setting) const override {
    const Size n = setting.problem.n;
    return {{n <= 8 ? 8 : n <= 32 ? 32 : 64}, {16}, {4}, {1}};
  }

  void define_derived(Source& source, const Rotations& /*rotations*/, Setting setting) const override {
    source.define("downdates", is_downdate(setting.problem) ? 1 : 0);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const int group_size = parts.params.group_size;
    return std::make_unique<RotationsPlan>(parts.setting.problem, parts.params, parts.context.workspace_limit,
                                           parts.launcher("update_diagonal", group_size),
                                           parts.launcher("update_below", group_size));
  }
};

}  // namespace

const Variant& update_rotations() {
  static const RotationsVariant variant;
  return variant;
}

}  // namespace tilefit
