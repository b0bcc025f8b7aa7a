#include <cmath>
#include <numeric>

#include "embedded/kernels/gemm/wgmma.cu.hpp"
#include "embedded/kernels/gemm/wgmma_ptx.cu.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/grid_costs.hpp"
#include "kernels/gemm/matrix_units.hpp"
#include "kernels/gemm/split_f32.hpp"

namespace tilefit {
namespace {

constexpr int line_bytes = 128;
// Each resident work-group takes this much local memory besides its own.
constexpr Size reserved_bytes = 1024;

// The units turn only 16-bit inputs. In tf32, A can reach them through registers.
Orientation wanted_orientation(const Problem& p) {
  return {a_is_along_k(p) || input_bytes(p) == 1, b_is_along_k(p) || input_bytes(p) != 2};
}

bool can_map_c(const Problem& p) { return bytes_of(output_type(p)) == 2 && p.uplo == Uplo::full; }

int depth_of_step(const Problem& p) { return line_bytes / input_bytes(p); }

struct Wgmma {
  int tile_m = 128;
  int tile_n = 128;
  int consumers = 2;  // Warp groups that multiply.
  int stages = 4;
  int cluster_m = 1;      // Work-groups above each other, which share B.
  int cluster_n = 1;      // Work-groups beside each other, which share A.
  int resident = 1;       // Work-groups on each compute unit.
  int store_buffers = 0;  // For each consumer, where TMA writes a 16-bit C.
  int tile_order = 8;
  int split_k = 1;        // k is cut into slices until this many halves of the resident work-groups have an item.
  int defers_stores = 0;  // Whether a 16-bit tile is stored during the next one's products.
  int staged_c = 0;       // Whether a C that TMA cannot write goes through local memory.
  int cluster_sums = 0;   // Whether a cluster adds up two slices of k.

  int cluster() const { return cluster_m * cluster_n; }
  int blocks() const { return tile_m / consumers / 64; }
  int store_columns() const { return std::gcd(tile_n, 64); }
  // Of a group's last tile.
  int width_step(const Problem& p) const {
    return p.is_variable ? tile_n / std::gcd(4, std::max(1, tile_n / 16)) : tile_n;
  }
  int b_lines(const Problem& p) const {
    return wanted_orientation(p).b_along_k ? tile_n : static_cast<int>(round_up(tile_n, 64));
  }

  // With the words for addresses and counters.
  int registers(const Problem& p) const {
    const int held_a = input_bytes(p) == 4 && !a_is_along_k(p) ? 16 : 0;
    const int step_sums = promotes(p) ? tile_n / 2 : 0;
    return blocks() * (tile_n / 2 * (is_split(p) ? 2 : 1) + held_a + defers_stores * tile_n / 4) + step_sums + 36;
  }

  // A producer that is a whole warp group can hand its registers to two consumers.
  bool moves_registers(const Problem& p) const { return consumers == 2 && resident == 1 && registers(p) > 128; }
  int threads(const Problem& p) const { return 128 * consumers + (moves_registers(p) ? 128 : 32); }
  int register_limit(const Problem& p) const {
    const auto warps_per_quarter = static_cast<int>(ceil_div(Size{threads(p)} / 32 * resident, 4));
    return moves_registers(p) ? 232 : std::min(248, 512 / warps_per_quarter / 8 * 8);
  }

  Size ring_bytes(const Problem& p) const { return Size{stages} * (tile_m + b_lines(p)) * line_bytes; }
  Size store_bytes() const { return Size{consumers} * store_buffers * store_columns() * line_bytes; }
  Size pool_bytes(const Problem& p) const { return ring_bytes(p) + store_bytes() + Size{stages} * 16; }
  bool fits(Setting setting) const {
    return resident * (pool_bytes(setting.problem) + reserved_bytes) <= setting.device.pool_bytes + reserved_bytes;
  }

  // C goes through the buffers for TMA's stores, and the sums of a cluster through the ring.
  Staging staging(const Problem& p) const {
    return {128 * consumers, staged_c != 0 && can_stage(p, tile_m, store_bytes()),
            cluster_sums != 0 && cluster() == 1 && !p.is_variable && can_stage(p, tile_m, ring_bytes(p))};
  }

  // Its items are those of whole clusters.
  Tiling tiling(const Problem& p) const {
    return {tile_m * cluster_m,
            tile_n * cluster_n,
            depth_of_step(p),
            tile_order,
            is_split(p) ? 0 : 0.5 * split_k * resident / cluster(),
            staging(p).sums_in_cluster};
  }
};

TensorMap map_of(const ProgrammableDevice& device, const Matrix& matrix, Size rows, Size columns, Size batch,
                 int element_bytes, int box_rows, int box_columns) {
  using Values = TensorLayout::Values;
  // A step that is never taken may be 0 or huge, and the driver checks it all the same.
  const auto step = [&](Size elements, Size count) {
    return count > 1 ? elements * element_bytes : round_up(rows * element_bytes, max_align);
  };
  const Size matrices = matrix.stride == 0 ? 1 : batch;
  return device.map_tensor({.values = element_bytes == 1   ? Values::bits8
                                      : element_bytes == 2 ? Values::bits16
                                                           : Values::rounded_to_tf32,
                            .memory = matrix.memory,
                            .offset = matrix.offset * element_bytes,
                            .sizes = {rows, columns, matrices},
                            .steps = {step(matrix.ld, columns), step(matrix.stride, matrices)},
                            .box_rows = box_rows,
                            .box_columns = box_columns});
}

// See Input in wgmma.cu.
struct InputMaps {
  TensorMap whole;
  TensorMap edge;
  int edge_span = 0;
};

InputMaps maps_of(const ProgrammableDevice& device, const Problem& p, const Matrix& matrix, Size outer, bool along_k,
                  int tile, int parts, int group_step = 0) {
  const int depth = depth_of_step(p);
  const int span = along_k ? tile / parts : depth;
  const auto with_span = [&](int count) {
    return along_k ? map_of(device, matrix, p.k, outer, p.batch, input_bytes(p), depth, count)
                   : map_of(device, matrix, outer, p.k, p.batch, input_bytes(p), count, depth / parts);
  };
  const auto edge =
      group_step > 0 ? std::min(group_step, span)
                     : static_cast<int>(round_up(outer % tile % span, along_k ? 1 : max_align / input_bytes(p)) % span);
  return {with_span(span), edge > 0 ? with_span(edge) : TensorMap{}, edge};
}

Multiply launches_of(const Wgmma& t, const Grid& grid, const Launcher& multiply, const ProgrammableDevice& device) {
  const Size room = std::max(1, device.info().hardware.compute_units * t.resident / t.cluster());
  const Size groups = grid.is_clustered() ? grid.items() : std::min(grid.most_items(), room) * t.cluster();
  return [t, grid, launcher = launcher_for(grid, multiply, groups, device.info()), groups, &device](Queue& queue,
                                                                                                    const Operands& x) {
    const Problem& p = grid.problem;
    const Orientation lies = wanted_orientation(p);
    const InputMaps a = maps_of(device, p, x.a, p.m, lies.a_along_k, t.tile_m, t.cluster_n);
    const InputMaps b =
        maps_of(device, p, x.b, p.n, lies.b_along_k, t.tile_n, t.cluster_m, p.is_variable ? t.width_step(p) : 0);
    const bool maps_c = t.store_buffers > 0 && can_map_c(p) && grid.slices == 1 && x.beta == 0.0 &&
                        x.c.align(2) == max_align && p.m * 2 % max_align == 0;
    const TensorMap c = maps_c ? map_of(device, x.c, p.m, p.n, p.batch, 2, 64, t.store_columns()) : TensorMap{};
    launch_on(grid, launcher, queue, groups, x, a.whole, a.edge, a.edge_span, b.whole, b.edge, b.edge_span, c,
              int{maps_c});
  };
}

class WgmmaVariant final : public VariantOf<Wgmma> {
 public:
  WgmmaVariant()
      : VariantOf({.name = "gemm_wgmma",
                   .scope = variable_gemm_scope(),
                   .revision = 1,
                   .files = with_grid_files({embedded::kernels_gemm_wgmma_ptx, embedded::kernels_gemm_wgmma}),
                   .helper_files = matrix_unit_helper_files(),
                   .parameters =
                       {
                           axis("tile_m", &Wgmma::tile_m, {64, 128, 192, 256}),
                           axis("tile_n", &Wgmma::tile_n,
                                {8, 16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 256}),
                           axis("consumers", &Wgmma::consumers, {1, 2, 3}),
                           axis("stages", &Wgmma::stages, {2, 3, 4, 5, 6, 8, 12}),
                           axis("cluster_m", &Wgmma::cluster_m, {1, 2}),
                           axis("cluster_n", &Wgmma::cluster_n, {1, 2}),
                           axis("resident", &Wgmma::resident, {1, 2, 3, 4}),
                           axis("store_buffers", &Wgmma::store_buffers, {0, 1, 2, 4}),
                           optional_axis("defers_stores", &Wgmma::defers_stores, {0, 1}),
                           optional_axis("staged_c", &Wgmma::staged_c, {0, 1}),
                           optional_axis("cluster_sums", &Wgmma::cluster_sums, {0, 1}),
                           launch_axis("tile_order", &Wgmma::tile_order, {1, 2, 4, 8, 16}),
                           per_call_axis("split_k", &Wgmma::split_k, {0, 1, 2}),
                       },
                   .cost_terms = grid_cost_terms()}) {}

  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    return can_run(setting) && std::min(p.m, p.n) >= (is_split(p) ? 512 : 1) && p.m >= 32 && p.k >= 32;
  }

 private:
  static Verdict can_run(Setting setting) {
    const Problem& p = setting.problem;
    if (!setting.device.has_warp_groups) return reject("the device has no warp groups");
    if (needs_f64(p.type)) return reject("warp groups have no f64");
    if (p.is_variable &&
        (p.grouped != Dimension::n || p.align < max_align || wanted_orientation(p) != orientation_of(p)))
      return reject("TMA takes a variable batch only as groups of aligned columns");
    if (std::max({p.m, p.n, p.k, p.batch}) >= Size{1} << 29 ||
        ceil_div(p.m, 64) * ceil_div(p.n, 8) >= (Size{1} << 30) / (p.is_variable ? 1 : p.batch) ||
        most_tiles(p, 64, 8) >= Size{1} << 30) {
      return reject("TMA counts in 32 bits");
    }
    return check_matrix_units(setting);
  }

  Verdict rules(const Wgmma& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (const Verdict verdict = can_run(setting); !verdict) return verdict;
    if (t.tile_m % (64 * t.consumers) != 0) return reject("the warp groups do not cover the tile evenly");
    if (t.cluster() > 2) return reject("a larger cluster leaves compute units idle");
    if (t.tile_n % 16 != 0 && (t.cluster_m > 1 || t.store_buffers > 0)) return reject("the tile is too narrow to cut");
    if (t.store_buffers > 0 && bytes_of(p.type) > 2) return reject("only the C of narrow inputs is staged");
    if (t.defers_stores != 0 && t.store_buffers == 0) return reject("only TMA's stores can wait");
    if (t.registers(p) > t.register_limit(p)) return reject("the sums exceed the registers");
    if (!t.fits(setting)) return reject("the stages exceed local memory");
    return accept();
  }

  Wgmma simplify(Wgmma t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (p.m <= t.tiling(p).tile_m || p.n <= t.tiling(p).tile_n) t.tile_order = Wgmma{}.tile_order;
    const Staging staging = t.staging(p);
    if (!staging.stages_c) t.staged_c = 0;
    if (!staging.sums_in_cluster) t.cluster_sums = 0;
    Wgmma usual = t;
    usual.split_k = Wgmma{}.split_k;
    const Size slices = Grid(t.tiling(p), setting).slices;
    return Grid(usual.tiling(p), setting).slices == slices ? usual : t;
  }

  Verdict prune(const Wgmma& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Tiling tiling = t.tiling(p);
    if (tiling.tile_m > std::max<Size>(64, 2 * p.m) || tiling.tile_n > std::max<Size>(8, 2 * p.n)) {
      return reject("most of the tile lies outside the matrix");
    }
    Wgmma deeper = t;
    deeper.stages += 2;
    if (t.stages < 4 && deeper.fits(setting)) return reject("it leaves room for many more stages");
    if (estimate(t, setting) < 0.7 * estimate(ranked(setting, 1).front(), setting)) {
      return reject("its shape wastes much of the device");
    }
    const Grid grid(tiling, setting);
    return prune_sparse(grid, grid.items() * t.cluster(), setting.device);
  }

  // From the clock cycles that a compute unit takes: a step is bound by the units, by local memory or by the cache.
  double estimate(const Wgmma& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Grid grid(t.tiling(p), setting);
    const int units = setting.device.hardware.compute_units;
    const auto real = [](Size count) { return static_cast<double>(count); };
    const double rounds = real(ceil_div(grid.items() * t.cluster(), units));
    const double together = std::min<double>(t.resident, rounds);
    // A consumer that adds a step's sums for several blocks in turn leaves the units idle for a sixth of the time.
    const double idle = promotes(p) && t.blocks() > 1 ? 1.2 : 1;
    const double multiplying = idle * t.tile_m / 64.0 * std::max(2.0 * t.tile_n, 64.0 + t.tile_n);
    const double fetching = 3.2 * (1.0 * t.tile_m / t.cluster_n + 1.0 * t.tile_n / t.cluster_m);
    const double waiting = 1000 / ((t.stages - 1) * together);
    const double step = std::max({multiplying, fetching, waiting}) + 0.1 * fetching;
    const bool staged = t.store_buffers > 0 && can_map_c(p) && p.align == max_align && grid.slices == 1;
    const double writing = (300 + t.tile_m * t.tile_n * (staged ? 0.05 : 0.2)) / together;
    const double steps = real(ceil_div(grid.slice_depth, depth_of_step(p)));
    const double cycles = rounds * (steps * step + writing) + (grid.slices > 1 ? 7000 : 3000) + 400 * t.cluster();
    return real(p.m) * real(p.n) * real(p.batch) / 32 * real(p.k) / depth_of_step(p) / units / cycles;
  }

  Costs count(const Wgmma& t, Setting setting) const override {
    const Grid grid(t.tiling(setting.problem), setting);
    return grid_costs(grid, grid.items() * t.cluster(), setting.device, wanted_orientation(setting.problem));
  }

  static Wgmma with_usual_buffers(Wgmma t, Setting setting) {
    const Problem& p = setting.problem;
    t.store_buffers = can_map_c(p) && t.tile_n % 16 == 0 ? 2 : 0;
    t.staged_c = p.align < max_align ? 1 : 0;
    t.cluster_sums = t.tile_m * t.tile_n <= 128 * 128 ? 1 : 0;
    // Only a work-group that has the compute unit to itself would leave the tensor cores idle.
    t.defers_stores = t.store_buffers > 0 && t.staged_c == 0 && t.cluster() > 1 && t.resident == 1 ? 1 : 0;
    if (t.registers(p) > t.register_limit(p)) t.defers_stores = 0;
    for (const int stages : {8, 6, 5, 4, 3, 2}) {
      if (!t.fits(setting)) t.stages = stages;
    }
    return t;
  }

  std::vector<Wgmma> ranked(Setting setting, size_t most) const {
    // Tile, consumers, cluster and resident work-groups.
    static constexpr auto shapes = std::to_array<std::array<int, 6>>({
        {128, 256, 2, 2, 1, 1}, {256, 128, 2, 1, 2, 1}, {128, 256, 2, 1, 1, 1}, {128, 224, 2, 2, 1, 1},
        {128, 208, 2, 2, 1, 1}, {256, 176, 2, 1, 2, 1}, {128, 192, 2, 2, 1, 1}, {128, 176, 2, 2, 1, 1},
        {128, 160, 2, 2, 1, 1}, {128, 144, 2, 2, 1, 1}, {192, 128, 3, 1, 1, 1}, {192, 96, 3, 1, 1, 1},
        {256, 112, 2, 1, 2, 1}, {256, 64, 2, 1, 1, 1},  {128, 128, 2, 2, 1, 1}, {128, 128, 2, 1, 1, 1},
        {128, 128, 1, 1, 1, 1}, {128, 128, 1, 1, 1, 2}, {128, 128, 1, 2, 1, 2}, {128, 96, 2, 1, 1, 1},
        {128, 64, 2, 1, 1, 1},  {128, 64, 1, 1, 1, 3},  {64, 128, 1, 1, 1, 1},  {64, 96, 1, 1, 1, 1},
        {64, 64, 1, 1, 1, 1},   {64, 64, 1, 1, 1, 2},   {128, 48, 2, 1, 1, 1},  {128, 32, 2, 1, 1, 1},
        {64, 32, 1, 1, 1, 1},   {64, 32, 1, 1, 1, 4},   {128, 16, 2, 1, 1, 1},  {64, 16, 1, 1, 1, 1},
        {64, 16, 1, 1, 1, 2},   {64, 8, 1, 1, 1, 2},
    });
    std::vector<Wgmma> configs;
    for (const auto& [tile_m, tile_n, consumers, cluster_m, cluster_n, resident] : shapes) {
      Wgmma t = with_usual_buffers({tile_m, tile_n, consumers, 12, cluster_m, cluster_n, resident}, setting);
      t.split_k = 0;
      configs.push_back(t);
      t.split_k = 2;
      if (can_run(setting) && Grid(t.tiling(setting.problem), setting).slices > 1) configs.push_back(t);
    }
    return best_of(
        configs, most, [&](const Wgmma& t) { return static_cast<bool>(rules(t, setting)); },
        [&](const Wgmma& t) { return estimate(t, setting); });
  }

  std::vector<Wgmma> suggest(Setting setting) const override { return ranked(setting, 8); }

  void define_derived(Source& source, const Wgmma& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Orientation lies = wanted_orientation(p);
    source.define("a_along_k", lies.a_along_k ? 1 : 0);
    source.define("b_along_k", lies.b_along_k ? 1 : 0);
    source.define("b_lines", t.b_lines(p));
    source.define("cluster", t.cluster());
    source.define("threads", t.threads(p));
    source.define("moves_registers", t.moves_registers(p) ? 1 : 0);
    source.define("store_columns", t.store_columns());
    source.define("narrow_index", 1);
    const bool maps_c = t.store_buffers > 0 && can_map_c(p);
    source.define("maps_c", maps_c ? 1 : 0);
    if (maps_c) source.defines += fmt::format("#define MAPPED_FORMAT \"{}\"\n", name_of(output_type(p)));
    define_inputs(source, p);
    const int row_run = input_bytes(p) == 4 && !lies.a_along_k ? 2 : 1;
    define_output(source, p, {2 * t.blocks(), t.tile_n / 4, row_run, share_of(p)}, t.staging(p));
    source.define("width_step", t.width_step(p));
    define_warp_group_operands(source, p.type, t.tile_n, t.width_step(p));
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Wgmma& t = parts.params;
    const Problem& p = parts.setting.problem;
    Compiler& compiler = parts.context.compiler;
    const Launcher multiply = parts.launcher("gemm_wgmma", t.threads(p), {t.pool_bytes(p), true});
    const MakePlan make = [&](const Problem& block, Size limit) {
      const Grid grid(t.tiling(p), {block, parts.setting.device}, limit);
      return plan_on(grid, compiler, launches_of(t, grid, multiply, compiler.device()));
    };
    if (is_split(p)) return with_splitting(p, parts.context, make);
    return with_repacking(p, wanted_orientation(p), parts.context, make);
  }
};

}  // namespace

const Variant& gemm_wgmma() {
  static const WgmmaVariant variant;
  return variant;
}

}  // namespace tilefit
