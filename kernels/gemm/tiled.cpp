#include <bit>
#include <cmath>
#include <numeric>

#include "embedded/kernels/gemm/tiled.cl.hpp"
#include "embedded/kernels/gemm/tiled_operand.cl.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/variant_of.hpp"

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

  Size local_bytes(const Problem& p) const {
    const auto staged = [&](int tile, bool along_k) {
      return along_k && local_transpose == 0 ? tile * (tile_k + local_pad) : tile_k * (tile + local_pad);
    };
    return Size{local_buffers} * (staged(tile_m, a_is_along_k(p)) + staged(tile_n, b_is_along_k(p))) *
           bytes_of(arithmetic_of(p.type));
  }
};

// How a problem is spread over work-groups.
struct Grid {
  Size tiles;  // Of all matrices.
  Size slices;
  Size slice_depth;
  Matrix parts;  // The slices' outputs, within the workspace.

  Grid(const Tiled& t, Setting setting, Size workspace_limit) {
    const Problem& p = setting.problem;
    tiles = ceil_div(p.m, t.tile_m) * ceil_div(p.n, t.tile_n) * p.batch;
    parts.ld = round_up(p.m, 4);
    parts.stride = parts.ld * p.n;
    const Size wanted = Size{t.split_k} * setting.device.hardware.compute_units / tiles;
    const Size fitting = workspace_limit / bytes_of(arithmetic_of(p.type)) / (parts.stride * p.batch);
    const Size shortest = std::max(32, t.tile_k);
    slice_depth = round_up(ceil_div(p.k, std::max<Size>(1, std::min({wanted, fitting, p.k / shortest}))), t.tile_k);
    slices = ceil_div(p.k, slice_depth);
  }
};

class TiledPlan final : public Plan {
 public:
  TiledPlan(const Problem& problem, const Grid& grid, Size band, Launcher multiply, Launcher add_slices)
      : problem_(problem),
        grid_(grid),
        band_(band),
        multiply_(std::move(multiply)),
        add_slices_(std::move(add_slices)) {}

  void enqueue(Queue& queue, const Operands& x) const override {
    const Problem& p = problem_;
    const auto multiply_into = [&](const Matrix& output, Scalar alpha, Scalar beta) {
      multiply_(queue, grid_.tiles * grid_.slices, p.m, p.n, p.k, grid_.slice_depth, grid_.slices, band_,
                scalar_argument(p.type, alpha), x.a, x.b, scalar_argument(p.type, beta), output);
    };
    if (grid_.slices == 1) return multiply_into(x.c, x.alpha, x.beta);
    Matrix parts = grid_.parts;
    parts.memory = x.workspace;
    multiply_into(parts, 1, 0);
    add_slices_(queue, ceil_div(p.m * p.n * p.batch, add_slices_.group_size()), p.m, p.n, p.batch, grid_.slices,
                scalar_argument(p.type, x.alpha), parts, scalar_argument(p.type, x.beta), x.c);
  }

  Size workspace_bytes() const override {
    if (grid_.slices == 1) return 0;
    return grid_.parts.stride * grid_.slices * problem_.batch * bytes_of(arithmetic_of(problem_.type));
  }

 private:
  Problem problem_;
  Grid grid_;
  Size band_;
  Launcher multiply_;
  Launcher add_slices_;
};

// A config of this shape, with the widest accesses and the layout that serve most GPUs.
Tiled shaped(Type type, std::array<int, 5> shape) {
  const int widest = max_align / bytes_of(type);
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
                   .op = Op::gemm,
                   .revision = 1,
                   .files = {embedded::kernels_gemm_tiled_operand, embedded::kernels_gemm_tiled},
                   .parameters = {
                       axis("tile_m", &Tiled::tile_m, {4, 8, 16, 32, 48, 64, 96, 128, 192, 256}),
                       axis("tile_n", &Tiled::tile_n, {4, 8, 16, 32, 48, 64, 96, 128, 192, 256}),
                       axis("tile_k", &Tiled::tile_k, {4, 8, 16, 32}),
                       axis("group_m", &Tiled::group_m, {1, 2, 4, 8, 16, 32, 64}),
                       axis("group_n", &Tiled::group_n, {1, 2, 4, 8, 16, 32, 64}),
                       axis("lanes_m", &Tiled::lanes_m, {1, 2, 4, 8, 16, 32}),
                       axis("vector_m", &Tiled::vector_m, {1, 2, 4}),
                       axis("vector_n", &Tiled::vector_n, {1, 2, 4}),
                       axis("load_vector", &Tiled::load_vector, {1, 2, 4}),
                       axis("local_buffers", &Tiled::local_buffers, {0, 1, 2}),
                       axis("local_pad", &Tiled::local_pad, {0, 1, 2, 4, 8}),
                       axis("local_swizzle", &Tiled::local_swizzle, {0, 1}),
                       axis("local_transpose", &Tiled::local_transpose, {0, 1}),
                       axis("register_cap", &Tiled::register_cap, {64, 96, 128, 168, 256}),
                       launch_axis("tile_order", &Tiled::tile_order, {1, 4, 8, 16}),
                       launch_axis("split_k", &Tiled::split_k, {0, 1, 2, 3, 4, 6, 8, 16}),
                   }}) {}

  bool suits(Setting setting) const override {
    return setting.device.kind != DeviceKind::cpu && setting.problem.m * setting.problem.n > 16;
  }

 private:
  Verdict rules(const Tiled& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const int widest = std::max({t.vector_m, t.vector_n, t.load_vector});
    if (p.k == 0) return reject("there is nothing to multiply");
    if (t.tile_m % (t.group_m * t.vector_m) != 0 || t.tile_n % (t.group_n * t.vector_n) != 0) {
      return reject("the work-group's vectors do not cover the tile evenly");
    }
    if (t.lanes_m > t.group_m) return reject("a strip is higher than the work-group");
    if (t.threads() > setting.device.max_group_size) return reject("the work-group is too large");
    if (widest * bytes_of(p.type) > max_align) return reject("a vector is wider than 16 bytes");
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
    const bool turns = t.local_buffers > 0 && (a_is_along_k(p) || b_is_along_k(p));
    if (t.local_buffers == 0) t.local_pad = 0;
    if (!turns) t.local_transpose = 1;
    if (!turns || t.local_transpose == 0) t.local_swizzle = 0;
    if (!setting.device.caps_registers || t.register_cap > 2 * t.data_registers(p.type) + 40) t.register_cap = 256;
    if (p.m <= t.tile_m || p.n <= t.tile_n) t.tile_order = Tiled{}.tile_order;
    Tiled usual = t;
    usual.split_k = t.usual_split_k();
    const auto slices = [&](const Tiled& config) { return Grid(config, setting, default_workspace_limit).slices; };
    return slices(usual) == slices(t) ? usual : t;
  }

  Verdict prune(const Tiled& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (t.threads() < 32 || t.threads() > 256) return reject("the work-group is far from any device's best size");
    if (t.lanes_m * t.group_n < 32 && t.lanes_m < t.group_m) return reject("the strips are narrower than they need be");
    if (t.tile_m > std::max<Size>(8, 2 * p.m) || t.tile_n > std::max<Size>(8, 2 * p.n)) {
      return reject("most of the tile lies outside the matrix");
    }
    if (t.data_registers(p.type) + 16 > t.register_cap) return reject("it would spill registers");
    if (t.sums_m() * t.sums_n() * t.tile_k > 2048) return reject("its main loop would exceed the instruction cache");
    if (estimate(t, setting) < 0.4 * estimate(ranked_shapes(setting).front(), setting)) {
      return reject("its shape wastes most of the device");
    }
    return accept();
  }

  // The product of the shares that padding, idle compute units, start-up and too little reuse leave of the device.
  double estimate(const Tiled& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Grid grid(t, setting, default_workspace_limit);
    const auto real = [](Size count) { return static_cast<double>(count); };
    const double filled = real(p.m) * real(p.n) * real(p.batch) / (real(grid.tiles) * t.tile_m * t.tile_n);
    const double per_unit = real(grid.tiles * grid.slices) / setting.device.hardware.compute_units;
    const double busy =
        per_unit / std::ceil(per_unit) * std::sqrt(std::min(1.0, std::ceil(per_unit) * t.threads() / 256));
    const double steady = real(p.k) / real(grid.slices * (grid.slice_depth + (grid.slices > 1 ? 64 : 24)));
    const double tile_reuse = 1 / (1 + 12.0 / t.tile_m + 12.0 / t.tile_n);
    const double register_reuse = 1 / (1 + 1.0 / t.sums_m() + 1.0 / t.sums_n());
    const double overlap = t.threads() > 128 ? 0.9 : 1;  // Many small work-groups fill each other's waits at barriers.
    return filled * busy * steady * tile_reuse * register_reuse * overlap;
  }

  std::vector<Tiled> ranked_shapes(Setting setting) const {
    static constexpr auto shapes = std::to_array<std::array<int, 5>>({
        {128, 128, 8, 16, 8},  {128, 128, 8, 8, 16}, {128, 128, 8, 16, 16}, {128, 128, 16, 16, 16},
        {256, 128, 8, 16, 16}, {64, 128, 8, 8, 16},  {128, 64, 8, 16, 8},   {128, 64, 8, 16, 16},
        {64, 64, 16, 16, 8},   {64, 64, 16, 16, 16}, {128, 32, 16, 16, 8},  {32, 128, 16, 8, 16},
        {48, 128, 16, 4, 32},  {48, 128, 8, 4, 16},  {128, 48, 8, 16, 4},   {64, 32, 16, 16, 8},
        {32, 32, 16, 8, 8},    {128, 16, 16, 32, 4}, {16, 128, 16, 4, 32},  {128, 8, 16, 32, 2},
        {128, 4, 16, 64, 1},   {4, 128, 16, 1, 64},  {16, 16, 16, 8, 4},    {8, 8, 8, 8, 4},
    });
    std::vector<std::pair<double, Tiled>> scored;
    for (const std::array<int, 5>& shape : shapes) {
      const Tiled t = shaped(setting.problem.type, shape);
      if (rules(t, setting)) scored.emplace_back(estimate(t, setting), t);
    }
    std::ranges::stable_sort(scored, std::greater{}, &std::pair<double, Tiled>::first);
    std::vector<Tiled> ranked;
    ranked.reserve(scored.size());
    for (const auto& [score, t] : scored) ranked.push_back(t);
    return ranked;
  }

  std::vector<Tiled> suggest(Setting setting) const override {
    std::vector<Tiled> ranked = ranked_shapes(setting);
    // Many GPUs give a work-item 128 registers, so a default keeps its sums within half of that.
    const auto safe =
        std::ranges::find_if(ranked, [&](const Tiled& t) { return t.sum_bytes(setting.problem.type) <= 256; });
    if (safe != ranked.end()) std::rotate(ranked.begin(), safe, safe + 1);
    ranked.resize(std::min<size_t>(ranked.size(), 7));
    return ranked;
  }

  // A vector along the outer index must not straddle the matrix's edge. One along k cannot: whole steps lie inside.
  void define_derived(Source& source, const Tiled& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Size aligned = p.align / bytes_of(p.type);
    const auto define_side = [&](const std::string& side, bool along_k, Size extent) {
      const Size width = along_k ? t.load_vector : std::gcd(std::gcd(aligned, extent), t.load_vector);
      source.define(side + "_along_k", along_k ? 1 : 0);
      source.define(side + "_width", width);
      source.define(side + "_aligned", width <= aligned ? 1 : 0);
    };
    define_side("a", a_is_along_k(p), p.m);
    define_side("b", b_is_along_k(p), p.n);
    source.define("c_width", std::gcd(std::gcd(aligned, p.m), t.vector_m));
    source.define("uplo", static_cast<int>(p.uplo));
    if (t.register_cap < 256) source.register_cap = t.register_cap;
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Tiled& t = parts.params;
    return std::make_unique<TiledPlan>(parts.setting.problem, Grid(t, parts.setting, parts.context.workspace_limit),
                                       t.tile_order, parts.launcher("gemm_tiled", t.threads()),
                                       parts.launcher("gemm_add_slices", t.threads()));
  }
};

}  // namespace

const Variant& gemm_tiled() {
  static const TiledVariant variant;
  return variant;
}

}  // namespace tilefit
