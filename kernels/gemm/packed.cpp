#include "embedded/kernels/gemm/packed.cl.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/epilogue.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit {
namespace {

constexpr Size pack_panels = 16;
constexpr Size line_elements = 32;  // Slabs start on a boundary that suits the widest vectors.

struct Packed {
  int lanes = 4;    // Elements in a vector.
  int vectors = 2;  // The register tile is this many vectors high,
  int columns = 4;  // and this many columns wide.
  int unroll_k = 4;
  int block_m = 128;  // A's block, block_m by block_k, should stay in the second-level cache.
  int block_n = 1024;
  int block_k = 512;
  int slab_mib = 16;  // How much of the operands is packed at a time.

  Size rows() const { return Size{lanes} * vectors; }
};

// The part of a problem that is packed and multiplied at a time.
struct Slab {
  Size m;
  Size n;
  Size k;
  Size batch;
  bool keeps_sums = false;  // In the workspace, from one block of k to the next.

  Size a_elements(const Packed& t) const { return round_up(round_up(m, t.rows()) * k * batch, line_elements); }
  Size b_elements(const Packed& t) const { return round_up(round_up(n, t.columns) * k * batch, line_elements); }
  Size packed_end(const Packed& t) const { return line_elements + a_elements(t) + b_elements(t); }
  Size elements(const Packed& t) const {
    return packed_end(t) + (keeps_sums ? round_up(m, t.rows()) * round_up(n, t.columns) * batch : 0);
  }
};

// The size of equal parts of `size` that are no larger than `most`, in multiples of `unit`.
Size even_part(Size size, Size most, Size unit = 1) {
  return std::min(size, round_up(ceil_div(size, ceil_div(size, std::max(unit, most))), unit));
}

// Shortens the batch first, then k down to one block; cutting m or n makes the other operand be packed again.
Slab slab_for(const Packed& t, const Problem& p, Size workspace_limit) {
  const Size limit = workspace_limit / bytes_of(arithmetic_of(p.type));
  const Size wanted = std::min(limit, (Size{t.slab_mib} << 20) / bytes_of(arithmetic_of(p.type)));
  const Size per_k = round_up(p.m, t.rows()) + round_up(p.n, t.columns);
  const Size depth = (wanted - 3 * line_elements) / per_k;
  Slab slab{p.m, p.n, even_part(p.k, std::max<Size>(t.block_k, depth)), even_part(p.batch, depth / p.k)};
  slab.keeps_sums = arithmetic_of(p.type) != p.type && p.k > t.block_k;
  while (slab.elements(t) > limit) {
    if (slab.batch > 1) {
      slab.batch /= 2;
    } else if (slab.m > t.rows() && slab.m >= slab.n) {
      slab.m = round_up(slab.m / 2, t.rows());
    } else if (slab.n > t.columns) {
      slab.n = round_up(slab.n / 2, t.columns);
    } else if (slab.m > t.rows()) {
      slab.m = t.rows();
    } else {
      break;
    }
  }
  return slab;
}

// A CPU overlaps little: it packs, and then it multiplies.
constexpr auto packed_cost_terms = std::to_array<CostTerm>({
    {"tile_steps", CostKind::serial},
    {"busiest_core_steps", CostKind::serial},
    {"tile_updates", CostKind::serial},
    {"edge_updates", CostKind::serial},
    {"a_copied", CostKind::serial},
    {"a_turned", CostKind::serial},
    {"b_copied", CostKind::serial},
    {"b_turned", CostKind::serial},
    {"edge_panel_steps", CostKind::serial},
    {"packed_beyond_cache", CostKind::serial},
    {"output_elements", CostKind::serial},
    {"matrices", CostKind::serial},
    {"slabs", CostKind::serial},
});

class PackedPlan final : public Plan {
 public:
  PackedPlan(const Packed& packed, Setting setting, Size workspace_limit, Launcher pack, Launcher multiply)
      : packed_(packed),
        problem_(setting.problem),
        slab_(slab_for(packed, problem_, workspace_limit)),
        units_(setting.device.hardware.compute_units),
        pack_(std::move(pack)),
        multiply_(std::move(multiply)) {}

  void enqueue(Queue& queue, const Operands& x) const override {
    const Problem& p = problem_;
    for (Size matrix = 0; matrix < p.batch; matrix += slab_.batch) {
      for (Size column = 0; column < p.n; column += slab_.n) {
        for (Size row = 0; row < p.m; row += slab_.m) {
          for (Size k = 0; k < p.k; k += slab_.k) {
            enqueue_slab(queue, block_of(p, x, {row, column, k, matrix}), column - row, k,
                         {std::min(slab_.m, p.m - row), std::min(slab_.n, p.n - column), std::min(slab_.k, p.k - k),
                          std::min(slab_.batch, p.batch - matrix)});
          }
        }
      }
    }
  }

  Size workspace_bytes() const override { return slab_.elements(packed_) * bytes_of(arithmetic_of(problem_.type)); }

 private:
  void enqueue_slab(Queue& queue, const Operands& x, Size diagonal, Size first_k, const Slab& slab) const {
    const Problem& p = problem_;
    const Size panels_m = ceil_div(slab.m, packed_.rows());
    const Size panels_n = ceil_div(slab.n, packed_.columns);
    const Size block_k = even_part(slab.k, packed_.block_k);
    const Size blocks = ceil_div(slab.k, block_k) * slab.batch;
    const Size a_tasks = ceil_div(panels_m, pack_panels) * blocks;
    const Size b_packed = line_elements + slab.a_elements(packed_);
    pack_(queue, a_tasks + ceil_div(panels_n, pack_panels) * blocks, slab.m, slab.n, slab.k, block_k, a_tasks, x.a,
          int{a_is_along_k(p)}, x.b, int{b_is_along_k(p)}, x.workspace, line_elements, b_packed);

    // Smaller blocks than asked for, where the cores would otherwise wait for the last few.
    Size block_m = even_part(panels_m, packed_.block_m / packed_.rows());
    Size block_n = even_part(panels_n, packed_.block_n / packed_.columns);
    const auto tasks = [&] { return ceil_div(panels_m, block_m) * ceil_div(panels_n, block_n) * slab.batch; };
    while (tasks() < 8 * units_ && block_m * block_n > 4) {
      Size& larger = block_m > block_n ? block_m : block_n;
      larger = ceil_div(larger, 2);
    }
    multiply_(queue, std::min(tasks(), 4 * units_), slab.m, slab.n, slab.k, slab.batch, block_m, block_n, block_k,
              factor_argument(p, x.alpha), x.workspace, line_elements, b_packed, slab_.packed_end(packed_),
              factor_argument(p, x.beta), x.c, static_cast<int>(p.uplo), diagonal, int{first_k == 0},
              int{first_k + slab.k == p.k}, epilogue_arguments(p, x));
  }

  Packed packed_;
  Problem problem_;
  Slab slab_;
  Size units_;
  Launcher pack_;
  Launcher multiply_;
};

class PackedVariant final : public VariantOf<Packed> {
 public:
  PackedVariant()
      : VariantOf({.name = "gemm_packed",
                   .scope = gemm_scope(),
                   .revision = 1,
                   .files = with_epilogue_files({embedded::kernels_gemm_packed}),
                   .parameters =
                       {
                           axis("lanes", &Packed::lanes, {2, 4, 8, 16}),
                           axis("vectors", &Packed::vectors, {1, 2, 3, 4}),
                           axis("columns", &Packed::columns, {1, 2, 3, 4, 5, 6, 8, 12, 14}),
                           axis("unroll_k", &Packed::unroll_k, {1, 2, 4, 8}),
                           launch_axis("block_m", &Packed::block_m, {32, 64, 96, 128, 192, 256, 384, 512}),
                           launch_axis("block_n", &Packed::block_n, {64, 128, 256, 512, 1024, 2048}),
                           launch_axis("block_k", &Packed::block_k, {64, 128, 192, 256, 384, 512}),
                           launch_axis("slab_mib", &Packed::slab_mib, {2, 4, 8, 16, 32, 64}),
                       },
                   .cost_terms = packed_cost_terms}) {}

  bool suits(Setting setting) const override { return setting.problem.m * setting.problem.n > 16; }

 private:
  Verdict rules(const Packed& t, Setting setting) const override {
    if (const Verdict verdict = check_serial_groups(setting); !verdict) return verdict;
    if (setting.problem.k == 0) return reject("there is nothing to multiply");
    if (t.vectors * t.columns > 28) return reject("the sums exceed any processor's registers");
    return accept();
  }

  Verdict prune(const Packed& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const int native = native_lanes(setting);
    if (t.lanes > 2 * native || (t.lanes < native && p.m >= native))
      return reject("the vectors do not fill a register");
    if (t.vectors * t.columns * t.lanes > 28 * native) return reject("the sums would spill");
    if (t.vectors * t.columns < 8 && p.m >= 32 && p.n >= 8) return reject("too few sums to keep the arithmetic busy");
    if (t.rows() > std::max<Size>(t.lanes, 2 * p.m) || t.columns > 2 * p.n) {
      return reject("most of the tile lies outside the matrix");
    }
    return accept();
  }

  double estimate(const Packed& t, Setting setting) const override {
    const auto filled = [](Size size, Size tile) {
      return static_cast<double>(size) / static_cast<double>(round_up(size, tile));
    };
    return filled(setting.problem.m, t.rows()) * filled(setting.problem.n, t.columns) /
           (1 + 1.0 / t.vectors + 1.0 / t.columns);
  }

  Costs count(const Packed& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const auto real = [](Size count) { return static_cast<double>(count); };
    const Slab slab = slab_for(t, p, default_workspace_limit(setting.device));
    const double batch = real(p.batch);
    const double panels_m = real(ceil_div(p.m, t.rows()));
    const double panels_n = real(ceil_div(p.n, t.columns));
    const double share = ops::gemm.flops(p) / (2 * real(p.m) * real(p.n) * real(p.k) * batch);
    const double tiles = panels_m * panels_n * batch * share;
    const double ragged_m = p.m % t.rows() != 0 ? 1 : 0;
    const double ragged_n = p.n % t.columns != 0 ? 1 : 0;
    const double blocks = real(ceil_div(p.k, even_part(slab.k, t.block_k)));
    const double a = panels_m * real(t.rows()) * real(p.k) * batch;
    const double b = panels_n * t.columns * real(p.k) * batch;
    const bool stays_in_cache = slab.elements(t) * bytes_of(arithmetic_of(p.type)) <= Size{2} << 20;
    return {
        tiles * real(p.k),
        std::ceil(tiles / 4 / setting.device.hardware.compute_units) * real(p.k),
        tiles * blocks,
        (ragged_m * panels_n + ragged_n * panels_m) * batch * blocks,
        a_is_along_k(p) ? 0 : a,
        a_is_along_k(p) ? a : 0,
        b_is_along_k(p) ? 0 : b,
        b_is_along_k(p) ? b : 0,
        (ragged_m * real(t.rows()) + ragged_n * t.columns) * real(p.k) * batch,
        stays_in_cache ? 0 : a + b,
        real(p.m) * real(p.n) * batch * share,
        batch,
        real(ceil_div(p.m, slab.m) * ceil_div(p.n, slab.n) * ceil_div(p.k, slab.k) * ceil_div(p.batch, slab.batch))};
  }

  // Processors with 64-byte vectors have 32 registers, and most others 16.
  std::vector<Packed> suggest(Setting setting) const override {
    const Problem& p = setting.problem;
    const bool many_registers = setting.device.vector_bytes >= 64;
    using Tiles = std::vector<std::pair<int, int>>;
    std::vector<Packed> configs;
    for (const auto& [vectors, columns] : many_registers ? Tiles{{4, 6}, {3, 8}, {2, 12}} : Tiles{{3, 4}, {2, 6}}) {
      Packed t{native_lanes(setting)};
      t.vectors = static_cast<int>(std::min<Size>(vectors, ceil_div(p.m, t.lanes)));
      t.columns = p.n <= 4 ? static_cast<int>(p.n) : columns;
      t.block_m = (many_registers ? 2 : 1) * (!needs_f64(p.type) ? 96 : 64);
      configs.push_back(t);
    }
    return configs;
  }

  void define_derived(Source& source, const Packed& /*packed*/, Setting setting) const override {
    source.define("pack_panels", pack_panels);
    define_epilogue(source, setting.problem);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    return std::make_unique<PackedPlan>(parts.params, parts.setting, parts.context.workspace_limit,
                                        parts.launcher("gemm_pack", 1), parts.launcher("gemm_packed", 1));
  }
};

}  // namespace

const Variant& gemm_packed() {
  static const PackedVariant variant;
  return variant;
}

}  // namespace tilefit
