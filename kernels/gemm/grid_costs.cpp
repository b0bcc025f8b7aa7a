#include "kernels/gemm/grid_costs.hpp"

namespace tilefit {
namespace {

using enum CostKind;

// A round gives each compute unit one work-group. How many of those run at once is left to the fit, which has waves of
// 2, 3, 4 and 8 rounds to choose from. The load is the rounds before they are rounded up. A step is one element of k.
constexpr auto terms = std::to_array<CostTerm>({
    // Work-groups.
    {"calls", serial},
    {"load", arithmetic},
    {"rounds", arithmetic},
    {"waves_of_2", arithmetic},
    {"waves_of_4", arithmetic},
    {"waited_rounds", memory},
    // Their steps.
    {"steps", arithmetic},
    {"serial_steps", serial},
    {"mean_steps", arithmetic},
    {"round_steps", arithmetic},
    {"crowded_steps", arithmetic},
    {"steps_of_2", arithmetic},
    {"steps_of_3", arithmetic},
    {"steps_of_4", arithmetic},
    {"steps_of_8", arithmetic},
    {"waited_steps", memory},
    // Edges.
    {"ragged_rounds", arithmetic},
    {"ragged_steps", arithmetic},
    {"edge_load", arithmetic},
    {"lower_edge_steps", arithmetic},
    {"tail_steps", arithmetic},
    // Reads.
    {"a_bytes", memory},
    {"b_bytes", memory},
    {"serial_input", serial},
    {"tile_bytes", memory},
    {"straddling_bytes", memory},
    {"misaligned_bytes", memory},
    {"fetched_steps", arithmetic},
    {"misaligned_a_steps", arithmetic},
    {"misaligned_b_steps", arithmetic},
    {"shared_a_steps", serial},
    {"shared_b_steps", serial},
    {"copies", serial},
    {"copied_bytes", serial},
    // Stores.
    {"output_bytes", memory},
    {"serial_output", serial},
    {"uncached_output", memory},
    {"uncached_seams", memory},
    {"stored_rounds", serial},
    {"filled_rounds", serial},
    {"filled_load", arithmetic},
    {"unaligned_stores", serial},
    // Slices of k.
    {"sliced_rounds", serial},
    {"reductions", serial},
    {"reduced_slices", serial},
    {"reduced_elements", serial},
    {"cluster_sums", serial},
    {"cluster_elements", serial},
});

constexpr Size sector_bytes = 32;

double real(Size count) { return static_cast<double>(count); }
double one_if(bool condition) { return condition ? 1 : 0; }

// A's rows, or B's columns.
struct Input {
  Input(const Problem& p, Size outer, int tile, bool along_k, std::optional<bool> wanted_along_k)
      : whole_tiles(real(outer / tile)),
        is_ragged(outer % tile != 0),
        tiles(whole_tiles + one_if(is_ragged)),
        extent(real(std::min<Size>(outer, tile))),
        bytes(real(outer) * real(p.k) * real(p.batch) * bytes_of(p.type)),
        is_turned(wanted_along_k && along_k != *wanted_along_k) {
    const Size column_bytes = (along_k ? p.k : outer) * bytes_of(p.type);
    is_copied = is_turned || (wanted_along_k && p.align < max_align && column_bytes % max_align != 0);
    straddling = !is_copied && column_bytes % (2 * sector_bytes) != 0 ? extent : 0;
    misaligned = !is_copied && column_bytes % sector_bytes != 0 ? extent : 0;
  }

  double whole_tiles;
  bool is_ragged;
  double tiles;
  double extent;  // Of a tile, as far as it lies within the matrix.
  double bytes;
  bool is_turned;
  bool is_copied;
  // The extent, if columns do not start where a pair of the cache's sectors does, or where one does.
  double straddling;
  double misaligned;
};

}  // namespace

CostTerms grid_cost_terms() { return terms; }

Costs grid_costs(const Grid& grid, Size groups, const DeviceInfo& device, std::optional<Orientation> repacked) {
  const Problem& p = grid.problem;
  const Input a(p, p.m, grid.tiling.tile_m, a_is_along_k(p),
                repacked ? std::optional(repacked->a_along_k) : std::nullopt);
  const Input b(p, p.n, grid.tiling.tile_n, b_is_along_k(p),
                repacked ? std::optional(repacked->b_along_k) : std::nullopt);
  const double elements = real(p.m) * real(p.n) * real(p.batch);
  // Tiles outside a triangle end at once.
  const double share = p.uplo == Uplo::full ? 1 : ops::gemm.flops(p) / (2 * elements * real(p.k));
  const double load = real(groups) * share / device.hardware.compute_units;
  const double rounds = std::ceil(load);
  const auto waves = [&](Size each) { return real(ceil_div(static_cast<Size>(rounds), each)); };
  const double steps = real(grid.slice_depth);
  const double ragged = one_if(a.is_ragged || b.is_ragged);
  const double line_bytes = real(grid.tiles) * share * real(p.k) * bytes_of(p.type);  // One row of each tile.
  const double output_bytes = elements * share * bytes_of(output_type(p));
  const Size c_column_bytes = p.m * bytes_of(output_type(p));
  const double uncached = uncached_share(output_bytes);
  const double area = a.extent * b.extent;
  const double in_parts = one_if(grid.has_parts());
  const double clustered = one_if(grid.is_clustered());

  return {// Work-groups.
          1, load, rounds, waves(2), waves(4), rounds,
          // Their steps. A device that is not full takes each of them sooner.
          steps, steps, steps * load, steps * rounds, steps * rounds * std::min(load, 1.0), steps * waves(2),
          steps * waves(3), steps * waves(4), steps * waves(8), steps * rounds,
          // Edges.
          ragged * rounds, ragged * steps * rounds, (1 - a.whole_tiles * b.whole_tiles / (a.tiles * b.tiles)) * load,
          one_if(a.is_ragged) / a.tiles * steps * load, real(p.k % grid.tiling.tile_k) * waves(4),
          // Reads. Tiles that all want the same few lines queue up for them.
          a.bytes, b.bytes, a.bytes + b.bytes, (a.extent + b.extent) * line_bytes,
          (a.straddling + b.straddling) * line_bytes, (a.misaligned + b.misaligned) * line_bytes,
          (a.extent + b.extent) * steps * rounds, a.misaligned * steps * rounds, b.misaligned * steps * rounds,
          b.tiles * steps, a.tiles * steps,
          std::max(one_if(a.is_turned) + one_if(b.is_turned), one_if(a.is_copied || b.is_copied)),
          one_if(a.is_copied) * a.bytes + one_if(b.is_copied) * b.bytes,
          // Stores. Where two tiles meet within a sector, the cache may write it out half filled, and fetch it again.
          output_bytes, output_bytes, uncached * output_bytes,
          uncached * one_if(c_column_bytes % sector_bytes != 0) * real(p.n * p.batch) * (a.tiles - 1), rounds,
          area * rounds, area * load, one_if(c_column_bytes % max_align != 0) * area * rounds,
          // Slices of k.
          one_if(grid.slices > 1) * rounds, in_parts, in_parts * real(grid.slices),
          in_parts * real(grid.slices) * elements, clustered, clustered * elements};
}

}  // namespace tilefit
