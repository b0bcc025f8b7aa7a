// The two variants on the single-launch schedule of tiles.cl: for the whole matrix, and for panels between GEMMs.
#include <cmath>

#include "embedded/kernels/cholesky/signals.cl.hpp"
#include "embedded/kernels/cholesky/tile.cl.hpp"
#include "embedded/kernels/cholesky/tile_product.cl.hpp"
#include "embedded/kernels/cholesky/tiles.cl.hpp"
#include "embedded/kernels/common/async_copy.cl.hpp"
#include "embedded/kernels/common/device_atomics.cl.hpp"
#include "embedded/kernels/common/sub_group.cl.hpp"
#include "embedded/kernels/common/warp.cl.hpp"
#include "embedded/kernels/gemm/mma_ptx.cl.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/cholesky/recursion.hpp"
#include "kernels/common/cooperation.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/matrix_units.hpp"

namespace tilefit {
namespace {

constexpr Size tile = 32;
// A row's counter has a sector of the cache to itself.
constexpr Size counter_words = 8;

struct Tiles {
  int warps = 4;
  int stages = 2;
  int phase = 8;  // Columns of a diagonal tile that share the code of one.
  int register_cap = 256;
  int resident = 4;   // Work-groups for each compute unit.
  int cohort = 1024;  // Matrices that advance together.
  int panel = 512;
  int outer_block = 512;
  int tail = 2048;

  Size pool_bytes(Type type) const { return 2 * tile * stages * (tile * bytes_of(type) + max_align); }
};

Size tiles_along(Size size) { return std::max<Size>(1, ceil_div(size, tile)); }

// The first diagonal tile's, and one for each tile below the diagonal.
Size tasks_in(Size height, Size width) {
  return 1 + tiles_along(width) * tiles_along(height) - tiles_along(width) * (tiles_along(width) + 1) / 2;
}

Size counter_bytes(Size height, Size batch) { return (1 + tiles_along(height) * batch) * counter_words * 4; }

// Beyond this order, one launch is usually bound by what its tiles read.
Size largest_whole(const Problem& p) { return needs_f64(p.type) ? 3072 : 4096; }

// Whether a warp has a work-item for each row of a tile. Elsewhere the schedule is only a candidate.
bool has_wide_warps(const DeviceInfo& device) {
  return has_ptx_ordering(device) || (has_tile_schedule(device) && device.sub_group_size >= tile);
}

// The pivots of one matrix form a chain through its columns of tiles, which overlaps all other work as memory traffic
// does elsewhere. That work is counted for each compute unit.
constexpr auto terms = std::to_array<CostTerm>({
    {"calls", CostKind::serial},
    {"columns", CostKind::serial},
    {"ragged_columns", CostKind::serial},
    {"tasks", CostKind::serial},
    {"products", CostKind::serial},
    {"chain", CostKind::memory},
    {"chains_of_cohorts", CostKind::memory},
    {"chained_products", CostKind::memory},
    {"bytes", CostKind::memory},
    {"loaded_tasks", CostKind::arithmetic},
    {"loaded_diagonals", CostKind::arithmetic},
    {"loaded_products", CostKind::arithmetic},
    {"uncached_products", CostKind::arithmetic},
    {"ragged_products", CostKind::arithmetic},
    {"straddling_products", CostKind::arithmetic},
});

class TilesVariant : public VariantOf<Tiles> {
 public:
  TilesVariant(std::string_view name, std::vector<Parameter<Tiles>> more, CostTerms cost_terms = {})
      : VariantOf(
            {.name = name,
             .scope = {ops::potrf, blas_types, {"uplo"}},
             .revision = 1,
             .files = {number_source(), embedded::kernels_common_device_atomics, embedded::kernels_common_async_copy,
                       embedded::kernels_cholesky_signals, embedded::kernels_common_sub_group,
                       embedded::kernels_common_warp, embedded::kernels_gemm_mma_ptx, embedded::kernels_cholesky_tile,
                       embedded::kernels_cholesky_tile_product, embedded::kernels_cholesky_tiles},
             .parameters = with_schedule_axes(std::move(more)),
             .cost_terms = cost_terms}) {}

 protected:
  // Throughput wants few warps for each tile, and the chain of pivots many.
  static Tiles fitting(Setting setting) {
    const Problem& p = setting.problem;
    if (setting.on_cpu()) return {.warps = 1, .phase = 32, .resident = 1};
    if (!has_wide_warps(setting.device)) return {.phase = 32, .resident = 1};
    const Size tasks = tasks_in(p.n, p.n) * p.batch;
    const int phase = is_complex(p.type) ? 4 : 8;
    if (tasks < 16 * Size{setting.device.hardware.compute_units})
      return {.phase = phase, .resident = p.batch < 16 ? 1 : 4};
    if (p.type == Type::c64 || (is_complex(p.type) && setting.device.ptx_level == 0) ||
        (p.batch == 1 && p.n > largest_whole(p)))
      return {.phase = phase};
    return {.warps = 2, .phase = phase, .resident = 8};
  }

  static FactorPanel panel_factoring(const Parts& parts) {
    const Tiles& t = parts.params;
    const Problem& p = parts.setting.problem;
    const Launcher launch = parts.launcher("cholesky_tiles", 32 * t.warps, {t.pool_bytes(p.type)});
    const Size groups = Size{t.resident} * parts.setting.device.hardware.compute_units;
    const auto cohort = static_cast<unsigned>(std::min<Size>(t.cohort, p.batch));
    return [=](Queue& queue, const Operands& x, Size first, Size width) {
      const Size height = p.n - first;
      const Size tasks = tasks_in(height, width);
      queue.fill(x.workspace, 0, counter_bytes(height, p.batch));
      launch(queue, std::min(groups, tasks * p.batch), first, static_cast<int>(height),
             static_cast<int>(tiles_along(width)), static_cast<unsigned>(tasks), static_cast<unsigned>(p.batch), cohort,
             x.c.from(first, first), x.workspace, x.info.memory, x.info.offset);
    };
  }

  Verdict rules(const Tiles& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (!has_tile_schedule(setting.device) && !setting.on_cpu()) {
      return reject("the device does not promise that work-groups see each other's progress");
    }
    if (setting.on_cpu() && (t.warps > 1 || t.resident > 1 || t.phase < 16)) {
      return reject("a CPU runs one warp at a time, and compiles many barriers slowly");
    }
    if (p.type == Type::c64 && t.warps == 1 && !setting.on_cpu()) return reject("the sums exceed the registers");
    if (32 * t.warps > setting.device.max_group_size) return reject("the work-group is too large");
    if (t.pool_bytes(p.type) + 1024 > setting.device.pool_bytes) return reject("the stages exceed local memory");
    if (p.n >= Size{1} << 21 || p.batch >= (Size{1} << 31) / tasks_in(p.n, p.n)) {
      return reject("its tickets would exceed 32 bits");
    }
    return accept();
  }

  Tiles simplify(Tiles t, Setting setting) const override {
    if (!setting.device.caps_registers) t.register_cap = Tiles{}.register_cap;
    return t;
  }

  // The least time for `width` columns of a matrix, over that of this config; by a model of the chain and of the sums.
  static double share_of_speed(const Tiles& t, Setting setting, Size width) {
    const Problem& p = setting.problem;
    const auto columns = static_cast<double>(tiles_along(width));
    const double work =
        static_cast<double>(tasks_in(p.n, width) * p.batch) * (3 + columns / 3) / setting.device.hardware.compute_units;
    const double chain = 20 * columns;
    const double busy = std::min(1.0, std::sqrt(t.warps * t.resident / 16.0));
    return (chain + work) / (chain * (0.9 + 0.4 / t.warps) + work * (0.8 + 0.2 * t.warps) / busy);
  }

 private:
  static std::vector<Parameter<Tiles>> with_schedule_axes(std::vector<Parameter<Tiles>> more) {
    more.insert(more.begin(), {axis("warps", &Tiles::warps, {1, 2, 4}), axis("stages", &Tiles::stages, {2, 3}),
                               axis("phase", &Tiles::phase, {1, 4, 8, 16, 32}),
                               axis("register_cap", &Tiles::register_cap, {96, 128, 168, 256}),
                               launch_axis("resident", &Tiles::resident, {1, 2, 3, 4, 6, 8, 12})});
    return more;
  }

  void define_derived(Source& source, const Tiles& t, Setting setting) const override {
    const Problem& p = setting.problem;
    // Without a cap, ptxas 13.0 squeezes this one into 96 registers, where its reads wait for each other.
    const bool needs_cap = t.warps == 2 && !needs_f64(p.type) && setting.device.caps_registers;
    if (t.register_cap < 256 || needs_cap) source.register_cap = std::min(t.register_cap, 168);
    source.define("uplo", static_cast<int>(p.uplo));
    source.define("width", p.align / bytes_of(p.type));
    source.define("counter_words", counter_words);
    const bool has_tensor_cores = needs_f64(p.type) && has_fast_matrix_units(setting);
    source.define("tensor_cores", has_tensor_cores ? 1 : 0);
    if (has_tensor_cores) {
      source.define("input_bytes", bytes_of(p.type));
      source.define("depth_blocks", is_complex(p.type) ? 1 : 2);
      source.define("conjugates_a", 0);
      source.define("conjugates_b", 1);
    }
    source.define("on_cpu", setting.on_cpu() ? 1 : 0);
    define_cooperation(source, setting.device, tile);
  }
};

class WholeVariant final : public TilesVariant {
 public:
  WholeVariant()
      : TilesVariant("cholesky_tiles", {launch_axis("cohort", &Tiles::cohort, {64, 256, 1024, 4096})}, terms) {}

  bool suits(Setting setting) const override {
    return has_wide_warps(setting.device) && setting.problem.n <= largest_whole(setting.problem);
  }

 private:
  Tiles simplify(Tiles t, Setting setting) const override {
    t = TilesVariant::simplify(t, setting);
    const Size batch = setting.problem.batch;
    while (t.cohort > 64 && t.cohort / 4 >= batch) t.cohort /= 4;
    return t;
  }

  Verdict prune(const Tiles& /*tiles*/, Setting setting) const override {
    if (setting.on_cpu()) return reject("it is made for work-items that run in lockstep");
    if (setting.problem.n <= tile) return reject("one tile needs no schedule");
    return setting.problem.n <= 6144 ? accept() : reject("so large a matrix needs the reuse of a GEMM");
  }

  double estimate(const Tiles& t, Setting setting) const override {
    return share_of_speed(t, setting, setting.problem.n);
  }

  Costs count(const Tiles& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const auto real = [](Size count) { return static_cast<double>(count); };
    const double load = real(p.batch) / setting.device.hardware.compute_units;
    const double columns = real(tiles_along(p.n));
    const double tasks = real(tasks_in(p.n, p.n)) * load;
    const double products = (columns * columns - 1) * columns / 6 * load;
    const double ragged = p.n % tile != 0 ? 1 : 0;
    // A cohort's factors are read again and again.
    const double held = p.op->traffic(p) / 2 * std::min(1.0, t.cohort / real(p.batch));
    return {1,
            columns,
            ragged * columns,
            tasks,
            products,
            columns,
            columns * real(ceil_div(p.batch, t.cohort)),
            columns * columns,
            p.op->traffic(p),
            tasks,
            columns * load,
            products,
            products * uncached_share(held),
            ragged * columns * columns * load,
            p.n * bytes_of(p.type) % 32 != 0 ? products : 0};
  }

  std::vector<Tiles> suggest(Setting setting) const override {
    return {fitting(setting), {.phase = 1, .resident = 1}, {.warps = 2, .resident = 6}, {.warps = 1, .resident = 12}};
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Problem& p = parts.setting.problem;
    return plan_of(
        [factor = panel_factoring(parts), n = p.n](Queue& queue, const Operands& x) { factor(queue, x, 0, n); },
        counter_bytes(p.n, p.batch));
  }
};

class PanelsVariant final : public TilesVariant {
 public:
  // A panel is deep enough for split arithmetic.
  PanelsVariant()
      : TilesVariant("cholesky_panels",
                     {launch_axis("panel", &Tiles::panel, {128, 256, 384, 512, 768, 1024}),
                      launch_axis("outer_block", &Tiles::outer_block, {128, 256, 512, 768, 1024, 2048, 4096}),
                      launch_axis("tail", &Tiles::tail, {128, 1024, 1536, 2048, 3072, 4096})}) {}

  bool suits(Setting setting) const override { return has_wide_warps(setting.device); }

  std::vector<Child> children(const Problem& p) const override {
    return {{"trailing", typical_trailing_update(p, p.n >= 8192 ? 1024 : 512)}};
  }

 private:
  Verdict prune(const Tiles& t, Setting setting) const override {
    if (setting.on_cpu()) return reject("it is made for work-items that run in lockstep");
    if (setting.problem.n <= std::max(2048, t.tail)) return reject("one launch does as well");
    return t.panel <= t.outer_block ? accept() : reject("the panel is wider than the outer block");
  }

  // Shallow updates pass over the matrix more often, and wide panels leave less to the GEMM.
  double estimate(const Tiles& t, Setting setting) const override {
    const auto n = static_cast<double>(std::max<Size>(1, setting.problem.n));
    return share_of_speed(t, setting, std::min<Size>(t.panel, setting.problem.n)) /
           (1 + 64.0 / t.outer_block + t.panel / n);
  }

  std::vector<Tiles> suggest(Setting setting) const override {
    Tiles t = fitting(setting);
    const Problem& p = setting.problem;
    if (p.n >= 8192) t.outer_block = 1024;
    // The panels' small tiles are bound by the cache, so in f64 they leave more to the GEMM.
    if (p.batch == 1 && p.n > largest_whole(p) && p.math == Math::native && has_ptx_ordering(setting.device)) {
      t = needs_f64(p.type) ? Tiles{.phase = 4, .resident = 2, .outer_block = p.n > 12288 ? 4096 : 1024, .tail = 3072}
                            : Tiles{.warps = 2, .resident = 6, .panel = 1024, .outer_block = 4096, .tail = 4096};
    }
    if (p.type == Type::c64 && has_wide_warps(setting.device)) t = {.phase = 4, .resident = 2};
    if (p.n <= t.tail) t.panel = t.outer_block = t.tail = 128;
    Tiles narrower = t;
    narrower.panel = std::min(t.panel, 256);
    return {t, narrower};
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Tiles& t = parts.params;
    const Problem& p = parts.setting.problem;
    const Updater updater{parts.choice.children.at("trailing"), p.math};
    return plan_on(
        {t.panel, t.outer_block, t.tail, updater, updater, panel_factoring(parts), counter_bytes(p.n, p.batch)}, p,
        parts.context);
  }
};

}  // namespace

const Variant& cholesky_tiles() {
  static const WholeVariant variant;
  return variant;
}

const Variant& cholesky_panels() {
  static const PanelsVariant variant;
  return variant;
}

}  // namespace tilefit
