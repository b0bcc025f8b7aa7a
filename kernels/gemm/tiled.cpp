#include "kernels/gemm/tiled.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "embedded/kernels/common/async_copy.cl.hpp"
#include "embedded/kernels/gemm/tiled.cl.hpp"
#include "embedded/kernels/gemm/tiled_operand.cl.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/grid_costs.hpp"
#include "kernels/gemm/matrix_units.hpp"
#include "kernels/gemm/repack.hpp"

namespace tilefit {
namespace {

struct Tiled {
  int tile_m = 64;
  int tile_n = 64;
  int tile_k = 8;
  int group_m = 8;  // The work-group's shape. Tile over group is the register tile.
  int group_n = 8;
  int lanes_m = 8;          // Consecutive work-items that lie along m.
  int vector_m = 1;         // Neighbouring rows that a work-item owns, and reads from local memory at once.
  int vector_n = 1;         // The same for columns.
  int load_vector = 1;      // Elements in one read of global memory, where the operands' alignment allows it.
  int local_buffers = 2;    // With none, operands come straight from global memory.
  int local_pad = 0;        // Elements after each line of a staged tile.
  int local_swizzle = 0;    // Spreads transposed stores over the banks without padding.
  int local_transpose = 1;  // Whether an operand that lies along k is turned as it is staged.
  int register_cap = 256;   // For each work-item: fewer let more work-groups run at once. 256 is no cap.
  int tile_order = 8;       // Tile rows in a band.
  int split_k = 0;          // k is cut into slices until there are this many work-groups for each compute unit.
  int async_copies = 0;     // Whether operands go to local memory without passing through registers.
  int repack = 0;           // 1 copies unaligned operands first; 2 also turns those that lie along k.
  int staged_c = 0;         // Whether C goes through local memory.
  int cluster_sums = 0;     // Whether a cluster adds up two slices of k.

  int threads() const { return group_m * group_n; }
  int sums_m() const { return tile_m / group_m; }
  int sums_n() const { return tile_n / group_n; }
  int sum_bytes(Type type) const { return sums_m() * sums_n() * bytes_of(arithmetic_of(type)); }

  // The words that hold sums and operands. Addresses and counters take about 20 more.
  int data_registers(Type type) const {
    const int held = local_buffers > 0 ? (tile_m + tile_n) * tile_k / threads() : 0;
    return (sum_bytes(type) + (2 * (sums_m() + sums_n()) + held) * bytes_of(arithmetic_of(type))) / 4;
  }

  // Enough work-groups to give each compute unit 512 work-items.
  int usual_split_k() const { return static_cast<int>(std::bit_floor(std::clamp(512U / threads(), 2U, 8U))); }

  Staging staging(Setting setting) const {
    // PoCL miscompiles a branch with barriers beside one without.
    if (setting.on_cpu() || !can_stage(setting.problem, tile_m, local_bytes(setting.problem))) return {};
    return {threads(), staged_c != 0, cluster_sums != 0 && can_sum_in_cluster(setting)};
  }
  Tiling tiling(Setting setting) const {
    return {tile_m, tile_n, tile_k, tile_order, 1.0 * split_k, staging(setting).sums_in_cluster};
  }
  Orientation orientation(const Problem& p) const { return repack == 2 ? Orientation{} : orientation_of(p); }

  Size local_bytes(const Problem& p) const {
    const auto staged = [&](int tile, bool along_k) {
      return along_k && local_transpose == 0 ? tile * (tile_k + local_pad) : tile_k * (tile + local_pad);
    };
    return Size{local_buffers} * (staged(tile_m, orientation(p).a_along_k) + staged(tile_n, orientation(p).b_along_k)) *
           bytes_of(arithmetic_of(p.type));
  }
};

// A copy costs about as much as this many of the product's rows or columns.
double repacking_cost(const Problem& p) { return 100 / static_cast<double>(p.m) + 100 / static_cast<double>(p.n); }

bool can_copy_async(Setting setting) { return setting.device.has_async_copy && bytes_of(setting.problem.type) >= 4; }

// Whether a work-item's registers hold it with room to spare, as a default needs. Even 255 serve the largest tiles only
// with asynchronous copies.
bool is_safe_from_spills(const Tiled& t, Setting setting) {
  const Type type = setting.problem.type;
  const int registers = setting.device.item_registers;
  if (registers < 128) return t.data_registers(type) <= registers;
  // Where registers come on request, many fetches of f64 for each work-item exceed even those.
  if (!setting.device.more_registers_option.empty() && needs_f64(type) && t.threads() < 128)
    return t.data_registers(type) <= 100;
  if (is_complex(type)) return t.data_registers(type) <= (setting.device.has_async_copy ? 208 : 160);
  return setting.device.has_async_copy || t.sum_bytes(type) <= (registers > 128 && !needs_f64(type) ? 512 : 256);
}

// A config of this shape, with the widest accesses and the layout that serve most GPUs.
Tiled shaped(Type type, std::array<int, 5> shape) {
  const int widest = max_align / bytes_of(arithmetic_of(type));
  Tiled t{shape[0], shape[1], shape[2], shape[3], shape[4]};
  t.lanes_m = std::min(t.group_m, std::max(8, 32 / t.group_n));
  t.vector_m = std::gcd(widest, t.sums_m());
  t.vector_n = std::gcd(widest, t.sums_n());
  t.load_vector = t.local_pad = widest;
  t.split_k = t.usual_split_k();
  // Just over 128 would halve the work-groups that run at once.
  if (t.data_registers(type) <= 112) t.register_cap = 128;
  return t;
}

class TiledVariant final : public VariantOf<Tiled> {
 public:
  TiledVariant()
      : VariantOf({.name = "gemm_tiled",
                   .scope = variable_gemm_scope(ops::gemm.types),
                   .revision = 2,
                   .files = tiled_files(),
                   .helper_files = {split_k_file(), repack_file()},
                   .parameters =
                       {
                           axis("tile_m", &Tiled::tile_m, {4, 8, 16, 32, 48, 64, 96, 128, 192, 256}),
                           axis("tile_n", &Tiled::tile_n, {4, 8, 16, 32, 48, 64, 96, 128, 192, 256}),
                           axis("tile_k", &Tiled::tile_k, {4, 8, 16, 32}),
                           axis("group_m", &Tiled::group_m, {1, 2, 4, 8, 16, 32, 64}),
                           axis("group_n", &Tiled::group_n, {1, 2, 4, 8, 16, 32, 64}),
                           axis("lanes_m", &Tiled::lanes_m, {1, 2, 4, 8, 16, 32}),
                           axis("vector_m", &Tiled::vector_m, {1, 2, 4}),
                           axis("vector_n", &Tiled::vector_n, {1, 2, 4}),
                           axis("load_vector", &Tiled::load_vector, {1, 2, 4}),
                           axis("local_buffers", &Tiled::local_buffers, {0, 1, 2, 3, 4}),
                           axis("async_copies", &Tiled::async_copies, {0, 1}),
                           axis("local_pad", &Tiled::local_pad, {0, 1, 2, 4, 8}),
                           axis("local_swizzle", &Tiled::local_swizzle, {0, 1}),
                           axis("local_transpose", &Tiled::local_transpose, {0, 1}),
                           axis("register_cap", &Tiled::register_cap, {64, 96, 128, 168, 256}),
                           axis("repack", &Tiled::repack, {0, 1, 2}),
                           optional_axis("staged_c", &Tiled::staged_c, {0, 1}),
                           optional_axis("cluster_sums", &Tiled::cluster_sums, {0, 1}),
                           launch_axis("tile_order", &Tiled::tile_order, {1, 4, 8, 16}),
                           per_call_axis("split_k", &Tiled::split_k, {0, 1, 2, 3, 4, 6, 8, 16}),
                       },
                   .cost_terms = grid_cost_terms()}) {}

  bool suits(Setting setting) const override { return !setting.on_cpu() && setting.problem.m * setting.problem.n > 16; }

  MakePlan plans_for_unsplit_lines(const Problem& problem, Compiler& compiler) const {
    const Setting setting{problem, compiler.device().info()};
    Tiled t = shaped(problem.type, {64, 64, 16, 16, 8});
    t.split_k = 0;
    Source marked = source(config_of(t), setting);
    marked.defines += "#undef SHARE\n";
    marked.define("share", static_cast<int>(Share::unsplit_lines));
    const Launcher multiply(compiler.program(marked), "gemm_tiled", t.threads(), compiler, {.starts_early = true});
    return [multiply, tiling = t.tiling(setting), &compiler](const Problem& block, Size limit) {
      return plan_on(Grid(tiling, {block, compiler.device().info()}, limit), compiler, multiply);
    };
  }

 private:
  Verdict rules(const Tiled& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const int widest = std::max({t.vector_m, t.vector_n, t.load_vector});
    if (has_nothing_to_multiply(p)) return reject("there is nothing to multiply");
    if (t.tile_m % (t.group_m * t.vector_m) != 0 || t.tile_n % (t.group_n * t.vector_n) != 0) {
      return reject("the work-group's vectors do not cover the tile evenly");
    }
    if (t.async_copies != 0 && !can_copy_async(setting))
      return reject("the device cannot copy this type asynchronously");
    if (t.async_copies != 0 ? t.local_buffers < 2 : t.local_buffers > 2)
      return reject("the buffers do not suit the way of copying");
    if (t.repack > 0 && !can_repack(p)) return reject("only the real operands of a strided batch are repacked");
    if (t.lanes_m > t.group_m) return reject("a strip is higher than the work-group");
    if (t.threads() > std::min(256, setting.device.max_group_size)) return reject("the work-group is too large");
    if (widest * bytes_of(arithmetic_of(p.type)) > max_align) return reject("a vector is wider than 16 bytes");
    if (t.local_pad % widest != 0) return reject("the padding misaligns the vectors");
    if (t.local_bytes(p) > setting.device.local_bytes) return reject("the tiles exceed local memory");
    if (t.sum_bytes(p.type) > 640) return reject("the sums exceed any device's registers");
    if (t.local_buffers > 0 && (t.tile_m + t.tile_n) * t.tile_k > 64 * t.threads()) {
      return reject("a step is too large to be held in registers");
    }
    return accept();
  }

  // A parameter without an effect here gets the value that serves neighbouring problems best.
  Tiled simplify(Tiled t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (t.repack == 2 && !a_is_along_k(p) && !b_is_along_k(p)) t.repack = 1;
    if (t.repack == 1 && p.align == max_align) t.repack = 0;
    const bool turns = t.local_buffers > 0 && (t.orientation(p).a_along_k || t.orientation(p).b_along_k);
    if (t.local_buffers == 0) t.local_pad = 0;
    if (!turns) t.local_transpose = 1;
    if (!turns || t.local_transpose == 0) t.local_swizzle = 0;
    if (!setting.device.caps_registers || t.register_cap > 2 * t.data_registers(p.type) + 40) t.register_cap = 256;
    if (p.m <= t.tile_m || p.n <= t.tile_n) t.tile_order = Tiled{}.tile_order;
    const Staging staging = t.staging(setting);
    if (!staging.stages_c) t.staged_c = 0;
    if (!staging.sums_in_cluster) t.cluster_sums = 0;
    Tiled usual = t;
    usual.split_k = t.usual_split_k();
    const auto slices = [&](const Tiled& config) { return Grid(config.tiling(setting), setting).slices; };
    return slices(usual) == slices(t) ? usual : t;
  }

  Verdict prune(const Tiled& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (needs_matrix_units(setting)) return reject("the tensor cores are far faster");
    if (t.repack > 0 && repacking_cost(p) > 0.3) return reject("a copy would cost more than it can gain");
    if (t.threads() < 32) return reject("the work-group is far from any device's best size");
    if (t.lanes_m * t.group_n < 32 && t.lanes_m < t.group_m) return reject("the strips are narrower than they need be");
    if (t.tile_m > std::max<Size>(8, 2 * p.m) || t.tile_n > std::max<Size>(8, 2 * p.n)) {
      return reject("most of the tile lies outside the matrix");
    }
    if (t.data_registers(p.type) + 16 > t.register_cap) return reject("it would spill registers");
    if (t.sums_m() * t.sums_n() * t.tile_k * operations_in(p.type) > 2048)
      return reject("its main loop would exceed the instruction cache");
    if (t.local_buffers == 0 && t.tile_k * (t.sums_m() + t.sums_n()) > 128)
      return reject("so many reads in one step compile very slowly");
    if (estimate(t, setting) < 0.4 * estimate(ranked_shapes(setting).front(), setting)) {
      return reject("its shape wastes most of the device");
    }
    const Grid grid(t.tiling(setting), setting);
    return prune_sparse(grid, grid.items(), setting.device);
  }

  // The product of the shares that padding, idle compute units, start-up and too little reuse leave of the device.
  double estimate(const Tiled& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Grid grid(t.tiling(setting), setting);
    const int units = setting.device.hardware.compute_units;
    const auto rounds = static_cast<double>(ceil_div(grid.items(), units));
    const double busy =
        static_cast<double>(grid.items()) / units / rounds * std::sqrt(std::min(1.0, rounds * t.threads() / 256));
    const double unaligned = p.align < max_align ? 0.15 : 0;
    const bool copies = t.repack == 2 || (t.repack == 1 && p.align < max_align);
    const double loading = 1 / (1 + (copies ? repacking_cost(p) : unaligned));
    const double reads = 1.0 / parts_of(p.type);  // For each operation.
    const double tile_reuse = 1 / (1 + 12 * reads / t.tile_m + 12 * reads / t.tile_n);
    const double register_reuse = 1 / (1 + reads / t.sums_m() + reads / t.sums_n());
    const double overlap = t.threads() > 128 ? 0.9 : 1;  // Many small work-groups fill each other's waits at barriers.
    return grid.filled() * busy * grid.steady(24, 64) * loading * tile_reuse * register_reuse * overlap;
  }

  Costs count(const Tiled& t, Setting setting) const override {
    const Grid grid(t.tiling(setting), setting);
    return grid_costs(grid, grid.items(), setting.device,
                      t.repack > 0 ? std::optional(t.orientation(setting.problem)) : std::nullopt);
  }

  std::vector<Tiled> ranked_shapes(Setting setting) const {
    static constexpr auto shapes = std::to_array<std::array<int, 5>>({
        {128, 128, 8, 16, 8},  {128, 128, 8, 8, 16}, {128, 128, 8, 16, 16}, {128, 128, 16, 16, 16},
        {256, 128, 8, 16, 16}, {64, 128, 8, 8, 16},  {128, 64, 8, 16, 8},   {128, 64, 8, 16, 16},
        {64, 64, 16, 16, 8},   {64, 64, 16, 16, 16}, {128, 32, 16, 16, 8},  {32, 128, 16, 8, 16},
        {48, 128, 16, 4, 32},  {48, 128, 8, 4, 16},  {128, 48, 8, 16, 4},   {64, 32, 16, 16, 8},
        {32, 32, 16, 8, 8},    {128, 16, 16, 32, 4}, {16, 128, 16, 4, 32},  {128, 8, 16, 32, 2},
        {128, 4, 16, 64, 1},   {4, 128, 16, 1, 64},  {16, 16, 16, 8, 4},    {8, 8, 8, 8, 4},
        {128, 96, 8, 16, 8},   {64, 64, 8, 8, 8},    {32, 128, 8, 4, 16},   {32, 64, 8, 4, 16},
    });
    const Problem& p = setting.problem;
    std::vector<Tiled> configs(shapes.size());
    for (size_t i = 0; i < shapes.size(); ++i) {
      configs[i] = shaped(p.type, shapes[i]);
      if (setting.device.needs_more_registers && configs[i].register_cap == 128) configs[i].register_cap = 168;
      // A compiler that is told no number of registers spills the many fetches of a small work-group.
      if (p.type == Type::f64 && !setting.device.caps_registers && !setting.on_cpu() && configs[i].threads() == 64 &&
          configs[i].tile_m == configs[i].tile_n)
        configs[i].tile_k = 8;
      const bool is_large = repacking_cost(p) < 0.1 && p.k >= 256 && !setting.on_cpu() && can_repack(p);
      const bool gains = p.align < max_align || (can_copy_async(setting) && repacking_cost(p) < 0.06);
      if (is_large && gains) configs[i].repack = 2;
      configs[i].staged_c = p.align < max_align && p.k < 512 && setting.device.ptx_level > 0 ? 1 : 0;
      configs[i].cluster_sums = 1;
      if (can_copy_async(setting)) {
        configs[i].async_copies = 1;
        configs[i].local_buffers = 3;
        if (configs[i].local_bytes(p) > setting.device.local_bytes) configs[i].local_buffers = 2;
      }
    }
    return best_of(
        configs, configs.size(), [&](const Tiled& t) { return static_cast<bool>(rules(t, setting)); },
        [&](const Tiled& t) { return estimate(t, setting); });
  }

  std::vector<Tiled> suggest(Setting setting) const override {
    std::vector<Tiled> ranked = ranked_shapes(setting);
    const auto safe = std::ranges::find_if(ranked, [&](const Tiled& t) { return is_safe_from_spills(t, setting); });
    if (safe != ranked.end()) std::rotate(ranked.begin(), safe, safe + 1);
    ranked.resize(std::min<size_t>(ranked.size(), 7));
    // The first few again, with the other ways of copying.
    for (size_t i = 0, shapes = ranked.size(); i < std::min<size_t>(4, shapes); ++i) {
      Tiled other = ranked[i];
      other.repack = 2 - other.repack;
      if (repacking_cost(setting.problem) < 0.1) ranked.push_back(other);
      other = ranked[i];
      other.async_copies = 0;
      other.local_buffers = 2;
      ranked.push_back(other);
    }
    return ranked;
  }

  // A vector along the outer index must not straddle the matrix's edge. One along k cannot: whole steps lie inside.
  void define_derived(Source& source, const Tiled& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const auto define_side = [&](const std::string& side, bool lies_along_k, bool along_k, Size extent) {
      const bool padded = t.repack > 0 && may_repack(p, lies_along_k, along_k);
      const Size aligned = (padded ? max_align : p.align) / bytes_of(p.type);
      Size width = along_k || padded ? t.load_vector : std::gcd(std::gcd(aligned, extent), t.load_vector);
      // An asynchronous copy moves only what lies together, and aligned, at both ends.
      if (t.async_copies != 0) width = along_k && t.local_transpose != 0 ? 1 : std::gcd(width, aligned);
      source.define(side + "_along_k", along_k ? 1 : 0);
      source.define(side + "_width", width);
      source.define(side + "_aligned", width <= aligned ? 1 : 0);
    };
    define_side("a", a_is_along_k(p), t.orientation(p).a_along_k, p.m);
    define_side("b", b_is_along_k(p), t.orientation(p).b_along_k, p.n);
    source.define("ptx_level", setting.device.ptx_level);
    define_output(source, p, {t.sums_m(), t.sums_n(), t.vector_m}, t.staging(setting));
    if (t.register_cap < 256) source.register_cap = t.register_cap;
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Tiled& t = parts.params;
    const Problem& p = parts.setting.problem;
    const Launcher multiply = parts.launcher("gemm_tiled", t.threads(), {.starts_early = true});
    const MakePlan make = [&](const Problem& block, Size limit) {
      return plan_on(Grid(t.tiling(parts.setting), {block, parts.setting.device}, limit), parts.context.compiler,
                     multiply);
    };
    if (t.repack > 0) return with_repacking(p, t.orientation(p), parts.context, make);
    return make(p, parts.context.workspace_limit);
  }
};

const TiledVariant& the_variant() {
  static const TiledVariant variant;
  return variant;
}

}  // namespace

const Variant& gemm_tiled() { return the_variant(); }

MakePlan plans_for_unsplit_lines(const Problem& problem, Compiler& compiler) {
  return the_variant().plans_for_unsplit_lines(problem, compiler);
}

std::vector<std::string_view> tiled_files() {
  return with_grid_files(
      {embedded::kernels_common_async_copy, embedded::kernels_gemm_tiled_operand, embedded::kernels_gemm_tiled});
}

}  // namespace tilefit
