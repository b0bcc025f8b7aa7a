#include <cmath>

#include "embedded/kernels/common/async_copy.cl.hpp"
#include "embedded/kernels/gemm/mma.cl.hpp"
#include "embedded/kernels/gemm/mma_ptx.cl.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/grid_costs.hpp"
#include "kernels/gemm/matrix_units.hpp"
#include "kernels/gemm/split_f32.hpp"

namespace tilefit {
namespace {

// How one operand's part of a step lies in local memory; see Side in mma.cl.
struct Staged {
  int lines;
  int pitch;
  int span;

  int bytes() const { return static_cast<int>(round_up(Size{lines} * pitch, 128)); }
};

// A smaller C may still be in the cache when the caller reads it.
bool can_stream(const Problem& p) {
  const bool has_pairs = real_types.has(p.type) && p.align >= 2 * bytes_of(p.type) && p.m % 2 == 0;
  return has_pairs && p.uplo == Uplo::full && !is_split(p) && p.m * p.n * p.batch * bytes_of(p.type) >= Size{32} << 20;
}

// The instruction that reads fragments cannot turn bytes.
Orientation wanted_orientation(const Problem& p) {
  return input_bytes(p) == 1 ? Orientation{true, true} : orientation_of(p);
}

struct Mma {
  int tile_m = 64;
  int tile_n = 64;
  int tile_k = 32;
  int warps_m = 2;
  int warps_n = 2;
  int stages = 3;
  int swizzle = 1;       // Else lines are padded.
  int depth_blocks = 2;  // Of one instruction. Only f64 has a choice.
  int register_cap = 256;
  int repack = 0;     // Whether unaligned operands are copied first, even where the kernel could read them.
  int streams_c = 0;  // Whether C is the first to leave the cache, where it would otherwise push A and B out.
  int tile_order = 8;
  int split_k = 1;
  int shifted_lines = 0;  // Whether unaligned 16-bit operands are read where they lie; see mma.cl.
  int staged_c = 0;       // Whether C goes through local memory.
  int cluster_sums = 0;   // Whether a cluster adds up two slices of k.

  int threads() const { return 32 * warps_m * warps_n; }
  int warp_m() const { return tile_m / warps_m; }
  int warp_n() const { return tile_n / warps_n; }
  Staging staging(Setting setting) const {
    if (!can_stage(setting.problem, tile_m, pool_bytes(setting.problem))) return {};
    return {threads(), staged_c != 0, cluster_sums != 0 && can_sum_in_cluster(setting)};
  }
  Tiling tiling(Setting setting) const {
    return {tile_m,
            tile_n,
            tile_k,
            tile_order,
            is_split(setting.problem) ? 0.0 : split_k,
            staging(setting).sums_in_cluster};
  }
  bool shifts(const Problem& p) const { return shifted_lines != 0 && bytes_of(p.type) == 2 && p.align < max_align; }
  bool repacks(const Problem& p) const {
    return wanted_orientation(p) != orientation_of(p) || (!shifts(p) && p.align < (repack != 0 ? max_align : 4));
  }

  Staged staged(const Problem& p, int tile, bool along_k) const {
    const int bytes = input_bytes(p);
    const int span = bytes <= 2 || (bytes == 4 && along_k) ? 16 : bytes == 16 && along_k ? 64 : 32;
    const int length = (along_k ? tile_k : tile) * bytes;
    const bool is_padded = shifts(p) || (swizzle == 0 && length / span % 2 == 0);
    return {along_k ? tile : tile_k, length + (is_padded ? span : 0), span};
  }
  Staged a(const Problem& p) const { return staged(p, tile_m, wanted_orientation(p).a_along_k); }
  Staged b(const Problem& p) const { return staged(p, tile_n, wanted_orientation(p).b_along_k); }
  Size pool_bytes(const Problem& p) const { return Size{stages} * (a(p).bytes() + b(p).bytes()); }

  // The words that hold sums and fragments. Addresses and counters take about 30 more.
  int data_registers(const Problem& p) const {
    const int sums = warp_m() * warp_n() / 32 * (is_split(p) || promotes(p) ? 2 : 1);
    return (sums + depth_blocks * (warp_m() + 2 * warp_n()) / 8) * bytes_of(arithmetic_of(p.type)) / 4;
  }

  // Work-groups that a compute unit can hold.
  int resident(Setting setting) const {
    const int registers = std::min(register_cap, data_registers(setting.problem) + 48);
    return std::max(1,
                    std::min(setting.device.unit_registers / (registers * threads()),
                             static_cast<int>(setting.device.unit_local_bytes / (pool_bytes(setting.problem) + 1024))));
  }
};

class MmaVariant final : public VariantOf<Mma> {
 public:
  MmaVariant()
      : VariantOf({.name = "gemm_mma",
                   .scope = variable_gemm_scope(real_types | narrow_types | byte_types | TypeSet{Type::c64}),
                   .revision = 1,
                   .files = with_grid_files({embedded::kernels_common_async_copy, embedded::kernels_gemm_mma_ptx,
                                             embedded::kernels_gemm_mma}),
                   .helper_files = matrix_unit_helper_files(),
                   .parameters =
                       {
                           axis("tile_m", &Mma::tile_m, {8, 16, 32, 40, 48, 64, 96, 128, 192, 256}),
                           axis("tile_n", &Mma::tile_n, {16, 32, 64, 96, 128, 192, 256}),
                           axis("tile_k", &Mma::tile_k, {8, 16, 32, 64, 128}),
                           axis("warps_m", &Mma::warps_m, {1, 2, 4}),
                           axis("warps_n", &Mma::warps_n, {1, 2, 4}),
                           axis("stages", &Mma::stages, {2, 3, 4, 5, 6}),
                           axis("swizzle", &Mma::swizzle, {0, 1}),
                           axis("depth_blocks", &Mma::depth_blocks, {1, 2}),
                           axis("register_cap", &Mma::register_cap, {128, 168, 256}),
                           axis("repack", &Mma::repack, {0, 1}),
                           axis("streams_c", &Mma::streams_c, {0, 1}),
                           optional_axis("shifted_lines", &Mma::shifted_lines, {0, 1}),
                           optional_axis("staged_c", &Mma::staged_c, {0, 1}),
                           optional_axis("cluster_sums", &Mma::cluster_sums, {0, 1}),
                           launch_axis("tile_order", &Mma::tile_order, {1, 4, 8, 16, 64}),
                           per_call_axis("split_k", &Mma::split_k, {0, 1, 2, 3, 4, 6, 8}),
                       },
                   .cost_terms = grid_cost_terms()}) {}

  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    return check_matrix_units(setting) && (!is_split(p) || std::min(p.m, p.n) >= 512);
  }

 private:
  Verdict rules(const Mma& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (const Verdict verdict = check_matrix_units(setting); !verdict) return verdict;
    if (t.tile_m % (8 * t.warps_m) != 0 || t.tile_n % (16 * t.warps_n) != 0) {
      return reject("the warps' instructions do not cover the tile evenly");
    }
    if (t.repacks(p) && !can_repack(p)) return reject("a variable batch is not repacked");
    if (t.depth_blocks == 1 && !needs_f64(p.type)) return reject("only f64 has so shallow an instruction");
    if (t.depth_blocks == 2 && is_complex(p.type)) return reject("a complex block fills the instruction");
    // ptxas 13.0 leaves out the wait between the last product of one step and the first of the next.
    if (needs_f64(p.type) && t.warp_m() * t.warp_n() == 128)
      return reject("a single chain of f64 products is miscompiled");
    if (t.tile_k < 2 * t.depth_blocks * std::max(4, 16 / input_bytes(p))) {
      return reject("a step has fewer than two fragments");
    }
    if (t.threads() > std::min(256, setting.device.max_group_size)) return reject("the work-group is too large");
    if (t.pool_bytes(p) > setting.device.pool_bytes) return reject("the stages exceed local memory");
    // Past either limit, ptxas 13.0 may fall back to 32 registers and spill the rest, and then emits wrong code.
    if (t.data_registers(p) > 224) return reject("the sums exceed the registers");
    if ((t.tile_m + t.tile_n) * t.tile_k * input_bytes(p) > 256 * t.threads()) {
      return reject("a step takes too many copies");
    }
    return accept();
  }

  Mma simplify(Mma t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (p.align == max_align || p.align < 4 || is_split(p)) t.repack = Mma{}.repack;
    if (!t.shifts(p)) t.shifted_lines = 0;
    if (t.shifts(p)) t.repack = t.swizzle = 0;
    const Staging staging = t.staging(setting);
    if (!staging.stages_c) t.staged_c = 0;
    if (!staging.sums_in_cluster) t.cluster_sums = 0;
    if (!can_stream(p) || staging.stages_c) t.streams_c = 0;
    if (t.register_cap > t.data_registers(p) + 96) t.register_cap = 256;
    if (p.m <= t.tile_m || p.n <= t.tile_n) t.tile_order = Mma{}.tile_order;
    Mma usual = t;
    usual.split_k = Mma{}.split_k;
    return Grid(usual.tiling(setting), setting).slices == Grid(t.tiling(setting), setting).slices ? usual : t;
  }

  Verdict prune(const Mma& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (t.tile_m > std::max<Size>(8, 2 * p.m) || t.tile_n > std::max<Size>(16, 2 * p.n)) {
      return reject("most of the tile lies outside the matrix");
    }
    if (t.data_registers(p) + 24 > t.register_cap) return reject("it would spill registers");
    if (estimate(t, setting) < 0.6 * estimate(ranked(setting, 1).front(), setting)) {
      return reject("its shape wastes much of the device");
    }
    const Grid grid(t.tiling(setting), setting);
    return prune_sparse(grid, grid.items(), setting.device);
  }

  double estimate(const Mma& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Grid grid(t.tiling(setting), setting);
    const int units = setting.device.hardware.compute_units;
    const double speed = std::pow(8.0 / input_bytes(p), 1.5);  // The faster the units, the more reuse they need.
    const double together = std::min<double>(t.resident(setting), static_cast<double>(ceil_div(grid.items(), units)));
    const double busy = grid.balanced(units) * std::sqrt(std::min(1.0, together * t.threads() / 256));
    const double tile_reuse = 1 / (1 + 3 * speed / t.tile_m + 3 * speed / t.tile_n);
    const double warp_reuse = 1 / (1 + 2.0 / t.warp_m() + 2.0 / t.warp_n());
    const double start = 24 * speed / together;
    return grid.filled() * busy * grid.steady(start, start + 48 * speed) * tile_reuse * warp_reuse;
  }

  Costs count(const Mma& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Grid grid(t.tiling(setting), setting);
    return grid_costs(grid, grid.items(), setting.device,
                      t.repacks(p) ? std::optional(wanted_orientation(p)) : std::nullopt);
  }

  std::vector<Mma> ranked(Setting setting, size_t most) const {
    static constexpr auto shapes = std::to_array<std::array<int, 4>>({
        {128, 64, 2, 2}, {64, 128, 2, 2}, {128, 128, 2, 4}, {128, 128, 2, 2}, {128, 256, 2, 4}, {64, 64, 2, 2},
        {96, 64, 2, 2},  {64, 128, 2, 4}, {64, 32, 2, 2},   {32, 32, 2, 2},   {32, 32, 2, 1},   {40, 64, 1, 4},
        {40, 128, 1, 4}, {48, 64, 2, 2},  {128, 32, 4, 1},  {128, 16, 4, 1},  {64, 16, 4, 1},   {32, 16, 4, 1},
        {16, 128, 1, 4}, {16, 64, 1, 4},  {16, 16, 2, 1},   {8, 16, 1, 1},    {16, 16, 1, 1},
    });
    // A complex element brings twice the arithmetic for its bytes, so more warps gain more than larger tiles.
    static constexpr auto complex_shapes = std::to_array<std::array<int, 4>>({{64, 64, 4, 2},
                                                                              {64, 32, 2, 2},
                                                                              {32, 32, 2, 2},
                                                                              {64, 16, 4, 1},
                                                                              {16, 64, 1, 4},
                                                                              {16, 16, 1, 1},
                                                                              {8, 16, 1, 1}});
    using Shapes = std::span<const std::array<int, 4>>;
    const Problem& p = setting.problem;
    std::vector<Mma> configs;
    for (const auto& [tile_m, tile_n, warps_m, warps_n] :
         is_complex(p.type) ? Shapes(complex_shapes) : Shapes(shapes)) {
      Mma t{tile_m, tile_n, 128 / input_bytes(p), warps_m, warps_n, 4};
      t.shifted_lines = (std::min({p.m, p.n, p.k}) < 256 || !can_repack(p)) && t.warp_m() * t.warp_n() <= 2048 ? 1 : 0;
      t.staged_c = p.align < max_align || bytes_of(output_type(p)) == 2 ? 1 : 0;
      t.cluster_sums = 1;
      if (bytes_of(p.type) == 2 && p.k <= 32) t.tile_k = 32;
      const Size room = std::min<Size>(setting.device.pool_bytes, t.threads() > 128 ? 200 << 10 : 112 << 10);
      t.stages = static_cast<int>(std::clamp<Size>(ceil_div(p.k, t.tile_k) + 1, 2, 4));
      // A short product into a large C needs many work-groups at once, so that some store while others wait.
      if (can_stream(p) && p.k <= 128) {
        t.tile_k /= 2;
        t.stages = 5;
      }
      if (t.pool_bytes(p) > room) t.stages = std::min(t.stages, 3);
      if (t.pool_bytes(p) > room) t.tile_k /= 2;
      if (t.tile_k <= 8) t.depth_blocks = 1;
      t.streams_c = can_stream(p) ? 1 : 0;
      t.split_k = t.threads() > 128 ? 1 : 2;
      configs.push_back(t);
      t.split_k = 0;
      configs.push_back(t);
    }
    return best_of(
        configs, most, [&](const Mma& t) { return static_cast<bool>(rules(t, setting)); },
        [&](const Mma& t) { return estimate(t, setting); });
  }

  // Where kernels take more registers, a warp's largest share of f32 sums spills, and so is no default.
  std::vector<Mma> suggest(Setting setting) const override {
    std::vector<Mma> configs = ranked(setting, 12);
    if (!setting.device.needs_more_registers || needs_f64(setting.problem.type)) return configs;
    const auto safe =
        std::ranges::find_if(configs, [&](const Mma& t) { return t.data_registers(setting.problem) <= 160; });
    if (safe != configs.end()) std::rotate(configs.begin(), safe, safe + 1);
    return configs;
  }

  void define_derived(Source& source, const Mma& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const auto define_side = [&](const std::string& side, bool along_k, const Staged& staged) {
      source.define(side + "_along_k", along_k ? 1 : 0);
      source.define(side + "_pitch", staged.pitch);
      source.define(side + "_span", staged.span);
      source.define(side + "_bytes", staged.bytes());
    };
    define_side("a", wanted_orientation(p).a_along_k, t.a(p));
    define_side("b", wanted_orientation(p).b_along_k, t.b(p));
    define_inputs(source, p);
    define_output(source, p, {t.warp_m() / 4, t.warp_n() / 8, 2, share_of(p)}, t.staging(setting));
    source.define("copy_bytes", is_split(p) || t.repacks(p) || t.shifts(p) ? max_align : p.align);
    source.define("shifts", t.shifts(p) ? 1 : 0);
    source.define("ptx_level", setting.device.ptx_level);
    if (t.register_cap < 256) source.register_cap = t.register_cap;
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Mma& t = parts.params;
    const Problem& p = parts.setting.problem;
    const Launcher multiply = parts.launcher("gemm_mma", t.threads(), {t.pool_bytes(p), true});
    const MakePlan make = [&](const Problem& block, Size limit) {
      return plan_on(Grid(t.tiling(parts.setting), {block, parts.setting.device}, limit), parts.context.compiler,
                     multiply);
    };
    if (is_split(p)) return with_splitting(p, parts.context, make);
    if (t.repacks(p)) return with_repacking(p, wanted_orientation(p), parts.context, make);
    return make(p, parts.context.workspace_limit);
  }
};

}  // namespace

const Variant& gemm_mma() {
  static const MmaVariant variant;
  return variant;
}

}  // namespace tilefit
