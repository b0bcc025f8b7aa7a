// The two variants on the launches of fused.cl: for the whole matrix, and for panels between GEMMs.
#include <cmath>

#include "embedded/kernels/cholesky/fused.cl.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/cholesky/recursion.hpp"
#include "kernels/common/cooperation.hpp"
#include "kernels/core/variant_of.hpp"

namespace tilefit {
namespace {

// Beyond this order, a GEMM's larger tiles are worth their launches.
constexpr Size largest_whole = 3072;

double real(Size count) { return static_cast<double>(count); }

struct Fused {
  int block = 64;
  int tile_m = 128;
  int tile_k = 8;
  int group_m = 16;  // The work-group's shape.
  int group_n = 16;
  int period = 2;  // Launches from one update of a block of columns to the next.
  int reads_early = 0;
  int panel = 512;
  int outer_block = 512;
  int tail = 2048;

  int threads() const { return group_m * group_n; }
  int sums_m() const { return tile_m / group_m; }
  int sums_n() const { return block / group_n; }
  int data_registers(Type type) const {
    return ((1 + reads_early) * sums_m() * sums_n() + 2 * (sums_m() + sums_n()) +
            (tile_m + block) * tile_k / threads()) *
           bytes_of(type) / 4;
  }
  Size local_bytes(Type type) const {
    return 2 * (tile_k * (tile_m + block) + tile_m + block) * bytes_of(type) + 2 * tile_k * max_align;
  }
};

// One matrix's tasks in one launch on a panel.
struct Launch {
  Launch(const Fused& t, Size height, Size width, Size step) {
    const Size blocks = ceil_div(width, t.block);
    const Size below = std::max<Size>(0, height - (step + 1) * t.block);
    if (step < blocks) panel_tasks = ceil_div(below, t.tile_m - t.block);
    update_tasks = std::max<Size>(1, ceil_div(below, t.tile_m));
    const Size turns = ceil_div(std::max<Size>(0, blocks - step - 1), t.period);
    tasks = panel_tasks + (step > 0 ? 1 + turns * update_tasks : 0);
  }

  Size panel_tasks = 0;
  Size update_tasks;
  Size tasks;
};

// The panels form a chain, beside which the updates run. Their work is counted for each compute unit.
constexpr auto terms = std::to_array<CostTerm>({
    {"calls", CostKind::serial},
    {"launches", CostKind::serial},
    {"chain", CostKind::memory},
    {"bytes", CostKind::memory},
    {"loaded_panels", CostKind::arithmetic},
    {"loaded_updates", CostKind::arithmetic},
    {"loaded_products", CostKind::arithmetic},
    {"uncached_updates", CostKind::arithmetic},
});

class FusedVariant : public VariantOf<Fused> {
 public:
  FusedVariant(std::string_view name, std::vector<Parameter<Fused>> more, CostTerms cost_terms = {})
      : VariantOf({.name = name,
                   .scope = {ops::potrf, blas_types, {"uplo"}},
                   .revision = 1,
                   .files = {number_source(), embedded::kernels_cholesky_fused},
                   .parameters = with_tile_axes(std::move(more)),
                   .cost_terms = cost_terms}) {}

 protected:
  static bool has_use_for(Setting setting) { return !setting.on_cpu() && !has_ptx_ordering(setting.device); }

  // The widest block that leaves registers to spare comes first; but where the chain of pivots takes longer than the
  // updates, small tiles do, whose pivots are quick. The last fits any GPU.
  static std::vector<Fused> shapes(Setting setting, Size width) {
    const Problem& p = setting.problem;
    std::vector<Fused> all{{64, 128, bytes_of(p.type) == 4 ? 16 : 8},
                           {64, 128, 8, 16, 8},
                           {32, 128, 8, 32, 8, 4},
                           {32, 64, 8, 16, 8, 4},
                           {32, 64, 8, 16, 16, 4},
                           {16, 32, 4, 8, 8, 4},
                           {16, 32, 4, 8, 4, 4}};
    if (setting.on_cpu()) return {all.back()};
    const double updates = real(p.n) * real(width) * real(p.batch) / setting.device.hardware.compute_units;
    const Fused quick{32, 64, 16, 16, bytes_of(p.type) == 4 ? 16 : 8, 3, 1};
    all.insert(updates < 4e4 && !is_complex(p.type) ? all.begin() : all.begin() + 3, quick);
    const auto fits = [&](const Fused& t) {
      return t.data_registers(p.type) <= setting.device.item_registers - (is_complex(p.type) ? 32 : 0) &&
             t.block < std::max<Size>(32, p.n);
    };
    if (std::ranges::none_of(all, fits)) std::ranges::reverse(all);
    std::stable_partition(all.begin(), all.end(), fits);
    return all;
  }

  static FactorPanel panel_factoring(const Parts& parts) {
    return [t = parts.params, p = parts.setting.problem,
            launch = parts.launcher("cholesky_fused", parts.params.threads())](Queue& queue, const Operands& x,
                                                                               Size first, Size width) {
      const Size height = p.n - first;
      for (Size step = 0; step <= std::max<Size>(1, ceil_div(width, t.block)); ++step) {
        const Launch one(t, height, width, step);
        launch(queue, one.tasks * p.batch, first, static_cast<int>(height), static_cast<int>(step), t.period,
               static_cast<unsigned>(one.tasks), static_cast<unsigned>(one.panel_tasks),
               static_cast<unsigned>(one.update_tasks), x.c.from(first, first), x.info.memory, x.info.offset);
      }
    };
  }

  static Verdict prune_shape(const Fused& t, Setting setting) {
    if (setting.on_cpu()) return reject("it is made for work-items that run in lockstep");
    if (has_ptx_ordering(setting.device)) return reject("its launches take longer than a whole schedule of tiles");
    if (t.data_registers(setting.problem.type) > 208) return reject("it would spill registers");
    return t.sums_m() * t.sums_n() >= 4 ? accept() : reject("its sums share too few operands");
  }

  // The least time for `width` columns over that of this config, in the time of one pivot.
  static double share_of_speed(const Fused& t, Setting setting, Size width) {
    const Problem& p = setting.problem;
    const double work =
        real(p.n) * real(width) * real(width) * real(p.batch) / 1e5 / setting.device.hardware.compute_units;
    const double chain = real(width) * (1 + 48.0 / t.block + t.tile_m * t.block / 16384.0);
    const double reuse = 1 + 1.0 / t.sums_m() + 1.0 / t.sums_n() + 12.0 / t.block + 32.0 / (t.block * t.period);
    return (real(width) + work + 1) / (chain + work * reuse + 1);
  }

 private:
  static std::vector<Parameter<Fused>> with_tile_axes(std::vector<Parameter<Fused>> more) {
    more.insert(more.begin(),
                {axis("block", &Fused::block, {16, 32, 64}), axis("tile_m", &Fused::tile_m, {32, 64, 128, 256}),
                 axis("tile_k", &Fused::tile_k, {4, 8, 16}), axis("group_m", &Fused::group_m, {8, 16, 32}),
                 axis("group_n", &Fused::group_n, {4, 8, 16, 32}), axis("reads_early", &Fused::reads_early, {0, 1}),
                 launch_axis("period", &Fused::period, {1, 2, 3, 4, 6, 8})});
    return more;
  }

  Verdict rules(const Fused& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (t.tile_m <= t.block) return reject("a tile has no rows below the diagonal block");
    if (std::max(t.group_m, t.group_n) > t.block) return reject("the work-group does not cover the block evenly");
    if (t.threads() > std::min(256, setting.device.max_group_size)) return reject("the work-group is too large");
    if (t.sums_m() * t.sums_n() * bytes_of(p.type) > 512) return reject("the sums exceed any device's registers");
    if (t.local_bytes(p.type) > setting.device.local_bytes) return reject("the tiles exceed local memory");
    return p.n < 1 << 20 ? accept() : reject("its tasks would exceed 32 bits");
  }

  void define_derived(Source& source, const Fused& /*fused*/, Setting setting) const override {
    source.define("uplo", static_cast<int>(setting.problem.uplo));
    source.define("unrolled", setting.on_cpu() ? 0 : 1);
  }
};

class WholeVariant final : public FusedVariant {
 public:
  WholeVariant() : FusedVariant("cholesky_fused", {}, terms) {}

  bool suits(Setting setting) const override { return has_use_for(setting) && setting.problem.n <= largest_whole; }

 private:
  Verdict prune(const Fused& t, Setting setting) const override {
    if (setting.problem.n <= 2 * Size{t.block}) return reject("so few blocks need no look-ahead");
    return setting.problem.n <= 8192 ? prune_shape(t, setting) : reject("so large a matrix needs the reuse of a GEMM");
  }

  double estimate(const Fused& t, Setting setting) const override {
    return share_of_speed(t, setting, setting.problem.n);
  }

  Costs count(const Fused& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const double load = real(p.batch) / setting.device.hardware.compute_units;
    const double blocks = real(ceil_div(p.n, t.block));
    const double panels = blocks * (1 + (blocks - 1) / 2 * t.block / (t.tile_m - t.block)) * load;
    const double products = (blocks * blocks - 1) * blocks / 6 * t.block / t.tile_m * load;
    const double updates = products / t.period;
    return {1,      blocks,  real(p.n), p.op->traffic(p),
            panels, updates, products,  updates * uncached_share(p.op->traffic(p) / 2)};
  }

  std::vector<Fused> suggest(Setting setting) const override { return shapes(setting, setting.problem.n); }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    return plan_of([factor = panel_factoring(parts), n = parts.setting.problem.n](Queue& queue, const Operands& x) {
      factor(queue, x, 0, n);
    });
  }
};

class PanelsVariant final : public FusedVariant {
 public:
  // A panel is deep enough for split arithmetic.
  PanelsVariant()
      : FusedVariant("cholesky_fused_panels",
                     {launch_axis("panel", &Fused::panel, {128, 256, 384, 512, 640, 768, 1024}),
                      launch_axis("outer_block", &Fused::outer_block, {128, 256, 384, 512, 640, 768, 1024, 2048, 4096}),
                      launch_axis("tail", &Fused::tail, {128, 1024, 1536, 2048, 2560, 3072, 4096})}) {}

  bool suits(Setting setting) const override { return has_use_for(setting) && setting.problem.n > largest_whole; }

  std::vector<Child> children(const Problem& p) const override {
    return {{"trailing", typical_trailing_update(p, p.n >= 8192 ? 1024 : 512)}};
  }

 private:
  Verdict prune(const Fused& t, Setting setting) const override {
    if (setting.problem.n <= std::max(2048, t.tail)) return reject("the launches alone do as well");
    return t.panel <= t.outer_block ? prune_shape(t, setting) : reject("the panel is wider than the outer block");
  }

  // Shallow updates pass over the matrix more often, and wide panels leave less to the GEMM.
  double estimate(const Fused& t, Setting setting) const override {
    const Size n = std::max<Size>(1, setting.problem.n);
    return share_of_speed(t, setting, std::min<Size>(t.panel, n)) / (1 + 64.0 / t.outer_block + t.panel / real(n));
  }

  std::vector<Fused> suggest(Setting setting) const override {
    std::vector<Fused> all = shapes(setting, Fused().panel);
    for (Fused& t : all) {
      if (setting.problem.n >= 8192) t.outer_block = 1024;
      if (setting.problem.n <= t.tail) t.panel = t.outer_block = t.tail = 128;
    }
    // The width decides how full the products' last waves are, and another costs no compiling.
    if (setting.problem.n > largest_whole && !setting.on_cpu()) {
      for (const int width : {640, 768}) {
        Fused& wider = *all.insert(all.begin() + 1, Fused(all.front()));
        wider.panel = wider.outer_block = width;
      }
    }
    return all;
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Fused& t = parts.params;
    const Problem& p = parts.setting.problem;
    const Updater updater{parts.choice.children.at("trailing"), p.math};
    return plan_on({t.panel, t.outer_block, t.tail, updater, updater, panel_factoring(parts)}, p, parts.context);
  }
};

}  // namespace

const Variant& cholesky_fused() {
  static const WholeVariant variant;
  return variant;
}

const Variant& cholesky_fused_panels() {
  static const PanelsVariant variant;
  return variant;
}

}  // namespace tilefit
