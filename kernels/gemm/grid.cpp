#include "kernels/gemm/grid.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "embedded/kernels/gemm/grid.cl.hpp"
#include "embedded/kernels/gemm/output.cl.hpp"
#include "embedded/kernels/gemm/split_k.cl.hpp"
#include "embedded/kernels/gemm/staged_output.cl.hpp"
#include "kernels/common/variable.hpp"

namespace tilefit {
namespace {

double real(Size count) { return static_cast<double>(count); }

// Of one slice's sums, for the whole batch.
Size part_bytes(const Problem& p) { return round_up(p.m, 4) * p.n * p.batch * bytes_of(arithmetic_of(p.type)); }

Launcher make_adder(const Problem& p, Compiler& compiler) {
  Source source = source_for("gemm_slices", p.type, with_epilogue_files({split_k_file()}));
  define_epilogue(source, p);
  source.define("run", max_align / bytes_of(arithmetic_of(p.type)));
  return helper_launcher(source, "gemm_add_slices", compiler);
}

class GridPlan final : public Plan {
 public:
  GridPlan(const Grid& grid, Compiler& compiler, Multiply multiply) : grid_(grid), multiply_(std::move(multiply)) {
    if (!grid.has_parts()) return;
    add_slices_ = make_adder(grid.problem, compiler);
    const Size runs = part_bytes(grid.problem) / max_align;
    const Size idle = Size{1024} * compiler.device().info().hardware.compute_units / runs;
    const Size most = std::min({idle, grid.slices / 4, Size{add_slices_->group_size()} / 4});
    ways_ = std::bit_floor(static_cast<unsigned>(std::max<Size>(1, most)));
    groups_ = ceil_div(runs * ways_, add_slices_->group_size());
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    multiply_(queue, x);
    if (!add_slices_) return;
    const Problem& p = grid_.problem;
    (*add_slices_)(queue, groups_, p.m, p.n, p.batch, grid_.slices, ways_, factor_argument(p, x.alpha), x.workspace,
                   factor_argument(p, x.beta), x.c, static_cast<int>(p.uplo), epilogue_arguments(p, x));
  }

  Size workspace_bytes() const override { return add_slices_ ? part_bytes(grid_.problem) * grid_.slices : 0; }

 private:
  Grid grid_;
  Multiply multiply_;
  std::optional<Launcher> add_slices_;
  unsigned ways_ = 1;
  Size groups_ = 0;
};

}  // namespace

Grid::Grid(const Tiling& cut, Setting setting, Size workspace_limit) : problem(setting.problem), tiling(cut) {
  const Problem& p = problem;
  tiles = ceil_div(p.m, cut.tile_m) * ceil_div(p.n, cut.tile_n) * p.batch;
  const Size wanted = p.is_variable ? 1 : static_cast<Size>(cut.demand * setting.device.hardware.compute_units) / tiles;
  const Size most = std::min({wanted, workspace_limit / part_bytes(p), p.k / std::max(32, cut.tile_k)});
  slice_depth = round_up(ceil_div(p.k, std::max<Size>(1, most)), cut.tile_k);
  slices = ceil_div(p.k, slice_depth);
}

// Larger clusters fit the compute units so badly that a second kernel adds their slices up sooner.
bool Grid::is_clustered() const { return tiling.sums_in_cluster && slices == 2; }

double Grid::filled() const {
  return real(problem.m) * real(problem.n) * real(problem.batch) / (real(tiles) * tiling.tile_m * tiling.tile_n);
}

double Grid::balanced(int compute_units) const {
  const double rounds = real(items()) / compute_units;
  return rounds / std::ceil(rounds);
}

double Grid::steady(double unsliced_overhead, double sliced_overhead) const {
  return real(problem.k) / real(slices) / (real(slice_depth) + (slices > 1 ? sliced_overhead : unsliced_overhead));
}

std::unique_ptr<Plan> plan_on(const Grid& grid, Compiler& compiler, Multiply multiply) {
  return after_schedule(grid.problem, grid.tiling.tile_m, grid.tiling.tile_n, compiler,
                        std::make_unique<GridPlan>(grid, compiler, std::move(multiply)));
}

std::unique_ptr<Plan> plan_on(const Grid& grid, Compiler& compiler, const Launcher& multiply, int items_per_group) {
  const Size groups = ceil_div(grid.most_items(), items_per_group);
  return plan_on(grid, compiler,
                 [grid, groups, launcher = launcher_for(grid, multiply, groups, compiler.device().info())](
                     Queue& queue, const Operands& x) { launch_on(grid, launcher, queue, groups, x); });
}

Launcher launcher_for(const Grid& grid, const Launcher& multiply, Size groups, const DeviceInfo& device) {
  const Launcher spread = multiply.spread_evenly(groups, device);
  return grid.is_clustered() ? spread.in_clusters(2) : spread;
}

// Work-groups that start early take the compute units that are free first, and neighbouring units share their way to
// memory. On an H200, 72 that read 252 MiB took 80 us back to back, and 67 us with a small kernel between the calls.
Verdict prune_sparse(const Grid& grid, Size groups, const DeviceInfo& device) {
  constexpr double least_share_of_units = 0.7;
  constexpr double cached_bytes = 48 << 20;
  const Problem& p = grid.problem;
  const double bytes = real(p.m + p.n) * real(p.k) * real(p.batch) * bytes_of(p.type);
  const bool is_sparse = real(groups) < least_share_of_units * device.hardware.compute_units;
  if (device.overlaps_launches && is_sparse && bytes > cached_bytes)
    return reject("so few work-groups may crowd one way to memory");
  return accept();
}

bool can_stage(const Problem& p, int tile_m, Size bytes) {
  const Size column_bytes = Size{tile_m + 8} * bytes_of(arithmetic_of(p.type));
  return p.math != Math::split && !is_complex(p.type) && bytes >= 2 * column_bytes;
}

void define_output(Source& source, const Problem& p, const Sums& sums, const Staging& staging) {
  // Rows of C that lie together at an aligned address, and within the matrix.
  const Size together =
      std::gcd(Size{std::max(1, p.align / bytes_of(output_type(p)))}, varies(p, Dimension::m) ? 1 : p.m);
  source.define("sums_m", sums.rows);
  source.define("sums_n", sums.columns);
  source.define("row_run", sums.row_run);
  source.define("c_width", std::gcd(together, sums.row_run));
  source.define("stages_c", staging.stages_c ? 1 : 0);
  source.define("sums_in_cluster", staging.sums_in_cluster ? 1 : 0);
  if (staging.stages_c || staging.sums_in_cluster) {
    const Size widest = p.uplo == Uplo::full ? max_align / bytes_of(arithmetic_of(p.type)) : 1;
    source.define("staging_threads", staging.threads);
    source.define("store_run", std::gcd(together, widest));
  }
  source.define("share", static_cast<int>(sums.share));
  source.define("uplo", static_cast<int>(p.uplo));
  if (is_complex(p.type)) {
    source.define("conjugates_a", p.transa == Trans::conjugate ? 1 : 0);
    source.define("conjugates_b", p.transb == Trans::conjugate ? 1 : 0);
  }
  define_epilogue(source, p);
  define_batching(source, p);
}

std::vector<std::string_view> with_grid_files(std::vector<std::string_view> own) {
  own.insert(own.begin(),
             {embedded::kernels_gemm_grid, embedded::kernels_gemm_output, embedded::kernels_gemm_staged_output});
  return with_epilogue_files(with_schedule_files(std::move(own)));
}

std::string_view split_k_file() { return embedded::kernels_gemm_split_k; }

Launcher helper_launcher(const Source& source, const std::string& kernel, Compiler& compiler, KernelTraits traits) {
  return launcher_within_limits(source, kernel, 128, compiler, traits);
}

}  // namespace tilefit
