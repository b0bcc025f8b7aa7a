#include "kernels/cholesky/team.hpp"

#include <cmath>

#include "embedded/kernels/cholesky/team.cl.hpp"
#include "embedded/kernels/common/team.cl.hpp"
#include "embedded/kernels/common/warp.cl.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/common/cooperation.hpp"
#include "kernels/common/variable.hpp"

namespace tilefit {
namespace {

// Beyond this order, the tiles of one matrix are better dealt out to many work-groups.
constexpr Size largest_modelled = 256;

// A pass factors the rows that a team holds of a panel. Before that, it has an update for each earlier panel. A team
// alone takes the serial terms; the others count a compute unit's work-groups, in all and in waves.
constexpr auto terms = std::to_array<CostTerm>({
    {"calls", CostKind::serial},
    {"panels", CostKind::serial},
    {"passes", CostKind::serial},
    {"kept_updates", CostKind::serial},
    {"staged_updates", CostKind::serial},
    {"load", CostKind::arithmetic},
    {"loaded_panels", CostKind::arithmetic},
    {"loaded_passes", CostKind::arithmetic},
    {"loaded_kept_updates", CostKind::arithmetic},
    {"loaded_staged_updates", CostKind::arithmetic},
    {"steps_of_1", CostKind::arithmetic},
    {"steps_of_4", CostKind::arithmetic},
    {"steps_of_8", CostKind::arithmetic},
    {"steps_of_16", CostKind::arithmetic},
    {"steps_of_32", CostKind::arithmetic},
    {"bytes", CostKind::memory},
    {"columns", CostKind::memory},
    {"straddling_columns", CostKind::memory},
    {"staged_bytes", CostKind::memory},
    {"stored_bytes", CostKind::serial},
});

class TeamVariant final : public VariantOf<Team> {
 public:
  TeamVariant()
      : VariantOf({.name = "cholesky_team",
                   .scope = {ops::potrf, blas_types, {"uplo", "batching"}},
                   .revision = 1,
                   .files = team_files(),
                   .parameters = team_parameters<Team>(),
                   .cost_terms = terms}) {}

  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    const bool fills_device = p.batch >= setting.device.hardware.compute_units;
    const Size largest = !has_ptx_ordering(setting.device) ? largest_modelled : p.type == Type::c32 ? 128 : 64;
    return p.is_variable || (!setting.on_cpu() && p.n <= (fills_device ? largest : 64));
  }

 private:
  Verdict rules(const Team& t, Setting setting) const override { return check_team(t, setting); }

  Team simplify(Team t, Setting setting) const override {
    if (setting.problem.n <= t.block) {
      t.depth = 4;
      t.kept = 0;
    }
    return t;
  }

  Verdict prune(const Team& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (setting.on_cpu()) return reject("it is made for work-items that run in lockstep");
    if (p.n > (p.batch < 8 ? 256 : 1024) && !p.is_variable)
      return reject("one work-group is too slow for so large a matrix");
    if (t.block >= std::max<Size>(16, 2 * p.n) || t.team * t.rows >= std::max<Size>(16, 2 * p.n)) {
      return reject("most of the team lies outside the matrix");
    }
    if (t.kept > 0 && (t.kept < p.n || t.kept >= p.n + 32)) return reject("what is kept does not fit the matrix");
    return accept();
  }

  // The share of the arithmetic that is not spent on padding, on reading local memory, on pivots or on waiting.
  double estimate(const Team& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const auto n = static_cast<double>(std::max<Size>(p.n, 1));
    const double pass = t.team * t.rows;
    const double panels = std::ceil(n / t.block);
    const double passes = std::max(1.0, (n + pass) / 2 / pass) * panels;
    const double products = t.block * (t.block / 2.0 + (panels - 1) * t.block / 3);
    const double work = passes * t.team * (products * (t.rows + 0.5) + 30.0 * t.block);
    const double threads = static_cast<double>(p.batch) * t.team / setting.device.hardware.compute_units;
    return n * n * n / 6 / work * std::min(1.0, threads / 256);
  }

  Costs count(const Team& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (p.n > largest_modelled) return {};
    const auto n = static_cast<int>(p.n);
    const int pass_rows = t.team * t.rows;
    double panels = 0;
    double passes = 0;
    double kept = 0;
    double staged = 0;
    for (int panel = 0; panel < n; panel += t.block, ++panels) {
      const auto all = static_cast<int>(ceil_div(n - panel, pass_rows));
      const int within = n <= t.kept ? all : std::max(0, t.kept - panel) / pass_rows;
      passes += all;
      kept += within * panels;
      staged += (all - within) * panels;
    }
    const auto batch = static_cast<double>(p.batch);
    const double load = static_cast<double>(ceil_div(p.batch, t.teams())) / setting.device.hardware.compute_units;
    const auto steps = [&](int groups) { return (2 * passes + kept + staged) * std::ceil(load / groups); };
    const double bytes = p.op->traffic(p);
    return {1,
            panels,
            passes,
            kept,
            staged,
            load,
            load * panels,
            load * passes,
            load * kept,
            load * staged,
            steps(1),
            steps(4),
            steps(8),
            steps(16),
            steps(32),
            bytes,
            n * batch,
            n * bytes_of(p.type) % 32 != 0 ? n * batch : 0,
            staged * std::min(n, pass_rows) * t.block * bytes_of(p.type) * batch,
            bytes};
  }

  std::vector<Team> suggest(Setting setting) const override { return suggested_teams(setting); }

  void define_derived(Source& source, const Team& t, Setting setting) const override {
    define_team(source, setting);
    source.define("team_numbers", t.team_numbers());
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Launcher factor =
        parts.launcher("cholesky_team", parts.params.group_size, {parts.params.pool_bytes(parts.setting.problem.type)});
    return plan_of([factor, teams = parts.params.teams(), p = parts.setting.problem](Queue& queue, const Operands& x) {
      const auto launch = [&](auto... sizes) {
        factor(queue, ceil_div(p.batch, teams), static_cast<int>(p.n), p.batch, x.c, x.info.memory, x.info.offset,
               sizes...);
      };
      p.is_variable ? launch(orders_in(x).memory, orders_in(x).offset) : launch();
    });
  }
};

}  // namespace

std::vector<std::string_view> team_files() {
  return {number_source(), variable_file(), embedded::kernels_common_warp, embedded::kernels_common_team,
          embedded::kernels_cholesky_team};
}

Verdict check_team(const Team& t, Setting setting) {
  const Type type = setting.problem.type;
  if (t.group_size > setting.device.max_group_size) return reject("the work-group is too large");
  if (t.team > t.group_size) return reject("a team is larger than the work-group");
  if (t.team * t.rows < t.block) return reject("a team cannot hold the diagonal block");
  if (t.block % t.depth != 0) return reject("the staged columns do not divide a panel");
  if (t.data_registers(type) > 192) return reject("the rows exceed any device's registers");
  if (t.kept % t.block != 0 || t.kept == t.block) return reject("what is kept is not several whole panels");
  if (t.pool_bytes(type) > setting.device.pool_bytes) return reject("the columns exceed local memory");
  if (setting.problem.n >= 1 << 30) return reject("its indices would exceed 32 bits");
  return accept();
}

std::vector<Team> suggested_teams(Setting setting) {
  const Problem& p = setting.problem;
  const Size n = p.n;
  // Wider panels spill on AMD's cards, and in f64 on Intel's.
  const bool is_tight = is_complex(p.type) ? setting.device.ptx_level == 0
                                           : needs_f64(p.type) && !setting.device.more_registers_option.empty();
  if (is_tight) return {{8, n <= 8 ? 8 : n <= 32 ? 16 : 64, 1, 4}};
  if (n <= 8) return {{8, 8}, {8, 4, 2}};
  if (n <= 16) return {{16, 8, 2}, {16, 16}, {8, 8, 2, 8, 64, 16}};
  if (n <= 32) return {{16, 16, 1, 8, 64, 32}, {32, 32}, {32, 16, 2}, {8, 8, 2}};
  if (n <= 64) return {{16, 32, 1, 8, 32, 64}, {32, 32, 1, 8, 32, 64}, {16, 16, 2}, {8, 16, 2}};
  if (is_complex(p.type)) return {{16, 64, 1, 8, 64, 128}, {16, 64}, {8, 32, 2}};
  return {{16, 64, 2}, {32, 128, 1, 8, 128}, {16, 64, 1, 8, 64, 128}};
}

// Only in an upper factor do a row's neighbours lie together in memory.
void define_team(Source& source, Setting setting) {
  const Problem& p = setting.problem;
  source.define("uplo", static_cast<int>(p.uplo));
  source.define("run", p.uplo == Uplo::upper ? p.align / bytes_of(p.type) : 1);
  source.define("local_run", max_align / bytes_of(p.type));
  source.define("unrolled", setting.on_cpu() ? 0 : 1);
  source.define("ptx_level", setting.device.ptx_level);
  define_batching(source, p);
}

const Variant& cholesky_team() {
  static const TeamVariant variant;
  return variant;
}

}  // namespace tilefit
