// What the GEMMs for GPUs share on the host: how a problem is cut into tiles and slices of k, and the plan that
// launches them and adds the slices up.
#pragma once

#include <functional>

#include "kernels/gemm/epilogue.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/schedule.hpp"

namespace tilefit {

struct Tiling {
  int tile_m;
  int tile_n;
  int tile_k;
  int band;                      // Tile rows that are taken together.
  double demand;                 // k is cut into slices until there are this many items for each compute unit.
  bool sums_in_cluster = false;  // Whether two slices are added up by their own work-groups, as a cluster.
};

struct Grid {
  Grid(const Tiling& cut, Setting setting, Size workspace_limit);
  Grid(const Tiling& cut, Setting setting) : Grid(cut, setting, default_workspace_limit(setting.device)) {}

  Size items() const { return tiles * slices; }
  // What a launch must have room for. It differs only for groups, whose problem has their total.
  Size most_items() const { return most_tiles(problem, tiling.tile_m, tiling.tile_n) * slices; }
  bool is_clustered() const;
  // Whether a second kernel adds the slices up.
  bool has_parts() const { return slices > 1 && !is_clustered(); }
  // The share of the tiles that lies within the matrix.
  double filled() const;
  // The share of the time in which all compute units have work.
  double balanced(int compute_units) const;
  // The share of a tile's time that goes into its products, if its start and end take as long as this much of k.
  double steady(double unsliced_overhead, double sliced_overhead) const;

  Problem problem;
  Tiling tiling;
  Size tiles;  // Of all matrices, if each had the problem's sizes.
  Size slices;
  Size slice_depth;
};

// Passes GRID_PARAMETERS of grid.cl, and then `more`.
template <class... More>
void launch_on(const Grid& grid, const Launcher& launcher, Queue& queue, Size groups, const Operands& x,
               const More&... more) {
  const Problem& p = grid.problem;
  launcher(queue, groups, p.m, p.n, p.k, p.batch, grid.slice_depth, grid.slices, Size{grid.tiling.band},
           factor_argument(p, grid.has_parts() ? 1 : x.alpha), x.a, x.b, factor_argument(p, x.beta), x.c, x.workspace,
           int{grid.is_clustered()}, epilogue_arguments(p, x), more...);
}

// For a launch of so many work-groups, in the grid's clusters.
Launcher launcher_for(const Grid& grid, const Launcher& multiply, Size groups, const DeviceInfo& device);

// Rejects a launch of so few work-groups that its time depends on the kernel before it, which no trial can tell.
Verdict prune_sparse(const Grid& grid, Size groups, const DeviceInfo& device);

using Multiply = std::function<void(Queue&, const Operands&)>;
std::unique_ptr<Plan> plan_on(const Grid& grid, Compiler& compiler, Multiply multiply);
// With one work-group for every `items_per_group` items.
std::unique_ptr<Plan> plan_on(const Grid& grid, Compiler& compiler, const Launcher& multiply, int items_per_group = 1);

// Which elements of C a kernel writes; see output.cl.
enum class Share { all_lines, split_lines, unsplit_lines };

// What a work-item holds of a tile; see output.cl.
struct Sums {
  int rows;
  int columns;
  int row_run;
  Share share = Share::all_lines;
};

// What a kernel does with a tile in local memory; see staged_output.cl.
struct Staging {
  int threads = 0;
  bool stages_c = false;
  bool sums_in_cluster = false;
};

// A variable batch keeps k whole.
inline bool can_sum_in_cluster(Setting setting) {
  return setting.device.has_warp_groups && !setting.problem.is_variable;
}

// Whether so many bytes of local memory are enough for that.
bool can_stage(const Problem& problem, int tile_m, Size bytes);

void define_output(Source& source, const Problem& problem, const Sums& sums, const Staging& staging = {});

// The epilogue, the schedule, grid.cl and output.cl, and then the variant's own.
std::vector<std::string_view> with_grid_files(std::vector<std::string_view> own);
std::string_view split_k_file();

// For the small kernels that go before and after a product. It defines their GROUP_SIZE.
Launcher helper_launcher(const Source& source, const std::string& kernel, Compiler& compiler,
                         KernelTraits traits = {.starts_early = true});

}  // namespace tilefit
