#include "kernels/gemm/grid_costs.hpp"

namespace tilefit {
namespace {

using enum CostKind;

// A round gives each compute unit one work-group. How many of those run at once is left to the fit, which has waves of
// 2, 3, 4 and 8 rounds to choose from. A step is one element of k.
constexpr auto terms = std::to_array<CostTerm>({
    {"rounds", arithmetic},     {"waves_of_2", arithmetic}, {"waves_of_4", arithmetic},  {"ragged_rounds", arithmetic},
    {"steps", arithmetic},      {"mean_steps", arithmetic}, {"round_steps", arithmetic}, {"steps_of_2", arithmetic},
    {"steps_of_3", arithmetic}, {"steps_of_4", arithmetic}, {"steps_of_8", arithmetic},  {"ragged_steps", arithmetic},
    {"input_bytes", memory},    {"output_bytes", memory},   {"tile_bytes", memory},      {"straddling_bytes", memory},
    {"calls", serial},          {"stored_rounds", serial},  {"reductions", serial},      {"reduced_elements", serial},
    {"copies", serial},         {"copied_bytes", serial},   {"cluster_sums", serial},    {"cluster_elements", serial},
    {"reduced_slices", serial}, {"filled_rounds", serial},  {"filled_load", arithmetic}, {"fetched_steps", arithmetic},
    {"tail_steps", arithmetic}, {"uncached_seams", memory}, {"uncached_output", memory},
});

double real(Size count) { return static_cast<double>(count); }

}  // namespace

CostTerms grid_cost_terms() { return terms; }

Costs grid_costs(const Grid& grid, Size groups, const DeviceInfo& device, std::optional<Orientation> repacked) {
  const Problem& p = grid.problem;
  const Tiling& tiling = grid.tiling;
  const int bytes = bytes_of(p.type);
  const double elements = real(p.m) * real(p.n) * real(p.batch);
  // Tiles outside a triangle end at once.
  const double share = p.uplo == Uplo::full ? 1 : ops::gemm.flops(p) / (2 * elements * real(p.k));
  const double load = real(groups) * share / device.hardware.compute_units;
  // In whole numbers, as a first call waits for a hundred of these counts.
  const auto waves = [all = static_cast<Size>(std::ceil(load))](Size rounds) { return real(ceil_div(all, rounds)); };
  const double steps = real(grid.slice_depth);
  const double ragged = p.m % tiling.tile_m != 0 || p.n % tiling.tile_n != 0 ? 1 : 0;
  const double sliced = grid.has_parts() ? 1 : 0;
  const double clustered = grid.is_clustered() ? 1 : 0;

  // Of a tile, as far as it lies within the matrix.
  const double height = real(std::min<Size>(p.m, tiling.tile_m));
  const double width = real(std::min<Size>(p.n, tiling.tile_n));

  double tile_bytes = 0;
  double straddling_bytes = 0;  // Of columns that do not start where a pair of the cache's sectors does.
  double copies = 0;
  double copied_bytes = 0;
  const auto add_input = [&](Size outer, int tile, bool along_k, bool wanted_along_k) {
    const Size column_bytes = (along_k ? p.k : outer) * bytes;
    const double fetched = real(grid.tiles) * share * real(p.k) * real(std::min<Size>(tile, outer)) * bytes;
    tile_bytes += fetched;
    if (repacked && (along_k != wanted_along_k || (p.align < max_align && column_bytes % max_align != 0))) {
      copies = std::max(copies + (along_k != wanted_along_k ? 1 : 0), 1.0);
      copied_bytes += real(outer) * real(p.k) * real(p.batch) * bytes;
    } else if (column_bytes % 64 != 0) {
      straddling_bytes += fetched;
    }
  };
  const Orientation wanted = repacked.value_or(orientation_of(p));
  add_input(p.m, tiling.tile_m, a_is_along_k(p), wanted.a_along_k);
  add_input(p.n, tiling.tile_n, b_is_along_k(p), wanted.b_along_k);

  // Where two tiles meet within a sector of C, the cache may write it out half filled, and has to fetch it again.
  const double output_bytes = elements * share * bytes;
  const double uncached = uncached_share(output_bytes);
  const double seams = p.m * bytes % 32 != 0 ? real(p.n * p.batch) * real((p.m - 1) / tiling.tile_m) : 0;

  return {waves(1),
          waves(2),
          waves(4),
          ragged * waves(1),
          steps,
          steps * load,
          steps * waves(1),
          steps * waves(2),
          steps * waves(3),
          steps * waves(4),
          steps * waves(8),
          steps * ragged * waves(1),
          real(p.m + p.n) * real(p.k) * real(p.batch) * bytes,
          output_bytes,
          tile_bytes,
          straddling_bytes,
          1,
          waves(1),
          sliced,
          sliced * real(grid.slices) * elements,
          copies,
          copied_bytes,
          clustered,
          clustered * elements,
          sliced * real(grid.slices),
          height * width * waves(1),
          height * width * load,
          (height + width) * steps * waves(1),
          real(p.k % tiling.tile_k) * waves(4),
          uncached * seams,
          uncached * output_bytes};
}

}  // namespace tilefit
