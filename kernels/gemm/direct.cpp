#include <bit>
#include <cmath>
#include <numeric>

#include "embedded/kernels/gemm/direct.cl.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/grid_costs.hpp"
#include "kernels/gemm/matrix_units.hpp"

namespace tilefit {
namespace {

// Sums in one access to local or scratch memory, and so the widest vector.
int widest(Type type) { return max_align / bytes_of(arithmetic_of(type)); }

// Neighbours along an outer index that can be moved at once: a vector must not straddle the matrix's edge.
int run_of(const Problem& p, Size extent, int sums) {
  return static_cast<int>(std::gcd(std::gcd(Size{p.align / bytes_of(p.type)}, extent), std::min(sums, widest(p.type))));
}

struct Direct {
  int thread_rows = 4;
  int thread_columns = 4;
  int group_m = 2;  // The shape of a team.
  int group_n = 2;
  int group_k = 1;
  int lanes_k = 1;  // Consecutive work-items that lie along k.
  int unroll_k = 1;
  int group_size = 128;
  int split_k = 8;

  int team() const { return group_m * group_n * group_k; }
  int teams() const { return group_size / team(); }
  int sums() const { return thread_rows * thread_columns; }
  int step(Type type) const { return widest(type) * unroll_k; }
  int data_registers(Type type) const {
    return (sums() + (thread_rows + thread_columns) * step(type)) * bytes_of(arithmetic_of(type)) / 4;
  }
  Tiling tiling(Type type) const {
    return {thread_rows * group_m, thread_columns * group_n, step(type) * group_k, 8, 1.0 * split_k * teams()};
  }
};

class DirectVariant final : public VariantOf<Direct> {
 public:
  DirectVariant()
      : VariantOf({.name = "gemm_direct",
                   .scope = gemm_scope(ops::gemm.types),
                   .revision = 1,
                   .files = with_grid_files({embedded::kernels_gemm_direct}),
                   .helper_files = {split_k_file()},
                   .parameters =
                       {
                           axis("thread_rows", &Direct::thread_rows, {1, 2, 4, 8}),
                           axis("thread_columns", &Direct::thread_columns, {1, 2, 4, 8, 16}),
                           axis("group_m", &Direct::group_m, {1, 2, 4, 8, 16, 32}),
                           axis("group_n", &Direct::group_n, {1, 2, 4, 8, 16, 32}),
                           axis("group_k", &Direct::group_k, {1, 2, 4, 8, 16, 32, 64}),
                           axis("lanes_k", &Direct::lanes_k, {1, 4, 8, 32}),
                           axis("unroll_k", &Direct::unroll_k, {1, 2, 4}),
                           axis("group_size", &Direct::group_size, {64, 128, 256}),
                           per_call_axis("split_k", &Direct::split_k, {0, 1, 2, 4, 8, 16}),
                       },
                   .cost_terms = grid_cost_terms()}) {}

  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    // Widening bytes one by one takes longer than reading them, and tensor cores take them as they are.
    if (bytes_of(p.type) == 1 && check_matrix_units(setting) && std::max(p.m, p.n) > 16) return false;
    return !setting.on_cpu() && (std::min(p.m, p.n) <= 8 || std::max(p.m, p.n) <= (is_complex(p.type) ? 12 : 16));
  }

 private:
  Verdict rules(const Direct& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (p.k == 0) return reject("there is nothing to multiply");
    if (t.group_size > setting.device.max_group_size) return reject("the work-group is too large");
    if (t.team() > t.group_size) return reject("a team is larger than the work-group");
    if (t.lanes_k > t.group_k) return reject("more lanes lie along k than the team has");
    if (t.data_registers(p.type) > 224) return reject("a step exceeds any device's registers");
    if (t.group_k > 1 &&
        Size{t.sums()} * t.group_size / 2 * bytes_of(arithmetic_of(p.type)) > setting.device.local_bytes) {
      return reject("the sums exceed local memory");
    }
    return accept();
  }

  Direct simplify(Direct t, Setting setting) const override {
    Direct usual = t;
    usual.split_k = Direct{}.split_k;
    const auto slices = [&](const Direct& config) { return Grid(config.tiling(setting.problem.type), setting).slices; };
    return slices(usual) == slices(t) ? usual : t;
  }

  Verdict prune(const Direct& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Tiling tiling = t.tiling(p.type);
    if (setting.on_cpu()) return reject("it is made for work-items that run in lockstep");
    if (std::min(p.m, p.n) > 32 && (std::max({p.m, p.n, p.k}) > 256 || p.batch > 1)) {
      return reject("large products need local memory");
    }
    if (tiling.tile_m >= 2 * p.m || tiling.tile_n >= 2 * p.n || tiling.tile_k > std::max<Size>(4, p.k)) {
      return reject("most of the tile lies outside the matrix");
    }
    if (estimate(t, setting) < 0.7 * estimate(ranked(setting, 1).front(), setting)) {
      return reject("its shape wastes much of the device");
    }
    const Grid grid(tiling, setting);
    return prune_sparse(grid, ceil_div(grid.items(), t.teams()), setting.device);
  }

  // The cache lines that 32 work-items touch for each step of one along k.
  static double lines_touched(const Direct& t, const Problem& p) {
    int left = 32;
    const auto take = [&left](int most) {
      const int taken = std::min(left, most);
      left /= taken;
      return taken;
    };
    const int lanes_k = take(t.lanes_k);
    const int lanes_m = take(t.group_m);
    const int lanes_n = take(t.group_n);
    const auto side = [&](bool along_k, int lanes, int sums, Size extent) {
      const int width = along_k ? std::min(widest(p.type), p.align / bytes_of(p.type)) : run_of(p, extent, sums);
      const int stretch = (along_k ? lanes_k * widest(p.type) : lanes * width) * bytes_of(p.type);
      return 1.0 * sums / width * (along_k ? lanes : lanes_k) * left * std::ceil(stretch / 128.0);
    };
    return side(a_is_along_k(p), lanes_m, t.thread_rows, p.m) + side(b_is_along_k(p), lanes_n, t.thread_columns, p.n);
  }

  // Times are in units of the product's arithmetic. A device does about 16 operations in the time of one byte.
  double estimate(const Direct& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Grid grid(t.tiling(p.type), setting);
    const double start = t.group_k * (4 + 4 * std::log2(t.group_k));
    const double computing = (1 + 4 * lines_touched(t, p) / t.sums()) / grid.filled() / grid.steady(start, start + 16);
    const double moving = 16 * ops::gemm.traffic(p) / ops::gemm.flops(p);
    const double threads = static_cast<double>(grid.items()) * t.team() / setting.device.hardware.compute_units;
    const double held = std::min(threads, 1.0 * setting.device.unit_registers / (t.data_registers(p.type) + 40));
    return std::sqrt(std::min(1.0, held / 768)) / std::hypot(computing, moving);
  }

  Costs count(const Direct& t, Setting setting) const override {
    const Grid grid(t.tiling(setting.problem.type), setting);
    return grid_costs(grid, ceil_div(grid.items(), t.teams()), setting.device);
  }

  std::vector<Direct> ranked(Setting setting, size_t most) const {
    const Problem& p = setting.problem;
    const auto covering = [](Size size, int each, int limit) {
      return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp<Size>(ceil_div(size, each), 1, limit))));
    };
    std::vector<Direct> configs;
    for (const int rows : {2, 4}) {
      for (const int columns : {2, 4, 8}) {
        Direct t{covering(p.m, 1, rows), covering(p.n, 1, columns)};
        t.group_size = setting.device.max_group_size >= 128 ? 128 : 64;
        t.unroll_k = p.k >= 2 * widest(p.type) && t.sums() <= 16 ? 2 : 1;
        // A team for each small matrix; then teams that share k, with their lanes along m, along n and along k.
        for (const auto& [most_m, most_n, lanes_k] :
             {std::array{8, 8, 0}, {32, 2, 1}, {2, 32, 1}, {2, 2, 32}, {4, 4, 8}}) {
          t.group_m = covering(p.m, t.thread_rows, most_m);
          t.group_n = covering(p.n, t.thread_columns, most_n);
          const int room = std::min(64, t.group_size / (t.group_m * t.group_n));
          t.group_k = lanes_k == 0 ? 1 : covering(p.k / 16, 1, room);
          t.lanes_k = lanes_k > 0 && lanes_k <= t.group_k ? lanes_k : 1;
          configs.push_back(t);
        }
      }
    }
    return ranked(configs, setting, most);
  }

  std::vector<Direct> ranked(const std::vector<Direct>& configs, Setting setting, size_t most) const {
    return best_of(
        configs, most, [&](const Direct& t) { return static_cast<bool>(rules(t, setting)); },
        [&](const Direct& t) { return estimate(t, setting); });
  }

  // The default is one of a few, so that an application with many shapes needs few programs.
  std::vector<Direct> suggest(Setting setting) const override {
    const std::vector<Direct> few{{2, 2, 4, 4, 1, 1, 2},   {4, 4, 4, 4, 1, 1, 2},  {4, 2, 32, 1, 4, 1, 2},
                                  {4, 8, 32, 1, 4, 1, 1},  {2, 4, 1, 32, 4, 1, 2}, {8, 4, 1, 32, 4, 1, 1},
                                  {2, 2, 2, 2, 32, 32, 2}, {4, 4, 2, 2, 32, 32, 1}};
    std::vector<Direct> configs = ranked(few, setting, 1);
    std::ranges::copy(ranked(setting, 12), std::back_inserter(configs));
    return configs;
  }

  void define_derived(Source& source, const Direct& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Tiling tiling = t.tiling(p.type);
    source.define("tile_m", tiling.tile_m);
    source.define("tile_n", tiling.tile_n);
    source.define("a_along_k", a_is_along_k(p) ? 1 : 0);
    source.define("b_along_k", b_is_along_k(p) ? 1 : 0);
    source.define("vector_k", widest(p.type));
    source.define("k_width", std::min(widest(p.type), p.align / bytes_of(p.type)));
    source.define("column_run", b_is_along_k(p) ? 1 : run_of(p, p.n, t.thread_columns));
    define_output(source, p, {t.thread_rows, t.thread_columns, run_of(p, p.m, t.thread_rows)});
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Direct& t = parts.params;
    return plan_on(Grid(t.tiling(parts.setting.problem.type), parts.setting, parts.context.workspace_limit),
                   parts.context.compiler, parts.launcher("gemm_direct", t.group_size, {.starts_early = true}),
                   t.teams());
  }
};

}  // namespace

const Variant& gemm_direct() {
  static const DirectVariant variant;
  return variant;
}

}  // namespace tilefit
