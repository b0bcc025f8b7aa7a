// The three variants on the kernel of team.cl.
#include "kernels/cholesky/team.hpp"

#include <bit>

#include "embedded/kernels/common/async_copy.cl.hpp"
#include "embedded/kernels/common/team.cl.hpp"
#include "embedded/kernels/common/warp.cl.hpp"
#include "embedded/kernels/solve/divisor.cl.hpp"
#include "embedded/kernels/solve/substitution.cl.hpp"
#include "embedded/kernels/solve/team.cl.hpp"
#include "kernels/common/variable.hpp"
#include "kernels/solve/halving.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

// Only posv_team has the parameters of the factorisation.
struct Crew : Team {
  int unknowns = 1;  // Of each side, in a work-item.
  int sides = 1;     // Of a team.
  int sharers = 1;   // Teams that have the same matrix.
  int chunk = 8;     // Columns that are staged at a time.
  int stages = 3;
  int register_cap = 256;
  int leaf = 256;  // The order up to which trsm_team does without products.

  int span() const { return team * unknowns; }
  int size() const { return team * sharers; }
  int crews() const { return group_size / size(); }
  // The rest puts a warp's crews in different banks.
  Size numbers(const Problem& p) const {
    const int solving = stages * chunk * (span() + 4) + 2 * sides * sharers;
    return round_up(std::max(solving, p.op == ops::posv ? team_numbers() : 0), 32) + std::max(4, size()) % 32;
  }
  Size local_bytes(const Problem& p) const { return crews() * numbers(p) * bytes_of(p.type); }
  Size crews_of_matrix(const Problem& p) const {
    return p.op == ops::posv ? 1 : std::max<Size>(1, ceil_div(count_of_sides(p), Size{sharers} * sides));
  }
};

int power_covering(Size size, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp<Size>(size, 1, most))));
}

std::vector<std::string_view> files_for(Op op) {
  std::vector<std::string_view> files{number_source(), variable_file(), embedded::kernels_common_warp,
                                      embedded::kernels_common_team};
  if (op == ops::posv) files = team_files();
  files.insert(files.end(), {embedded::kernels_common_async_copy, embedded::kernels_solve_divisor,
                             embedded::kernels_solve_substitution, embedded::kernels_solve_team});
  return files;
}

std::vector<Parameter<Crew>> parameters_for(Op op) {
  std::vector<Parameter<Crew>> all{axis<Crew>("team", &Crew::team, {4, 8, 16, 32, 64}),
                                   axis("teams", &Crew::sharers, {1, 2, 4, 8, 16}),
                                   axis<Crew>("group_size", &Crew::group_size, {32, 64, 128, 256})};
  if (op == ops::posv) all = team_parameters<Crew>();
  all.insert(all.end(), {axis("unknowns", &Crew::unknowns, {1, 2, 4, 8}), axis("sides", &Crew::sides, {1, 2, 4, 8}),
                         axis("chunk", &Crew::chunk, {4, 8, 16}), axis("stages", &Crew::stages, {2, 3, 4}),
                         axis("register_cap", &Crew::register_cap, {96, 128, 168, 256})});
  if (op == ops::trsm) all.push_back(launch_axis("leaf", &Crew::leaf, {32, 64, 128, 256, 512}));
  return all;
}

class CrewVariant final : public VariantOf<Crew> {
 public:
  CrewVariant(std::string_view name, const Scope& scope)
      : VariantOf({.name = name,
                   .scope = scope,
                   .revision = 1,
                   .files = files_for(scope.op()),
                   .parameters = parameters_for(scope.op())}) {}

  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    if (p.is_variable || setting.on_cpu()) return p.is_variable;
    if (op() == ops::posv) return p.n <= 64 && p.k <= 4;
    return op() == ops::trsm || p.n <= 128;
  }

  std::vector<Child> children(const Problem& p) const override {
    return op() == ops::trsm ? typical_updates_by_level(p) : std::vector<Child>();
  }

 private:
  Verdict rules(const Crew& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (const Verdict verdict = op() == ops::posv ? check_team(t, setting) : accept(); !verdict) return verdict;
    if (t.group_size > setting.device.max_group_size) return reject("the work-group is too large");
    if (t.size() > t.group_size) return reject("a crew is larger than the work-group");
    if (t.chunk > t.team) return reject("a chunk has more columns than a team has work-items");
    if (t.unknowns * t.sides * bytes_of(p.type) > 512) return reject("the unknowns exceed any device's registers");
    if (t.local_bytes(p) > setting.device.pool_bytes) return reject("the columns exceed local memory");
    return order_of(p) < 1 << 30 ? accept() : reject("its indices would exceed 32 bits");
  }

  Crew simplify(Crew t, Setting setting) const override {
    if (order_of(setting.problem) <= std::min(t.leaf, Crew{}.leaf)) t.leaf = Crew{}.leaf;
    if (!setting.device.caps_registers) t.register_cap = Crew{}.register_cap;
    return t;
  }

  Verdict prune(const Crew& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Size order = op() == ops::trsm ? std::min<Size>(order_of(p), t.leaf) : p.n;
    if (setting.on_cpu()) return reject("it is made for work-items that run in lockstep");
    if (order > 4 * Size{t.span()} && !p.is_variable)
      return reject("most unknowns would be read back from global memory");
    if (t.span() >= std::max<Size>(8, 2 * order) || Size{t.sharers} * t.sides >= 2 * count_of_sides(p))
      return reject("most of the crew lies outside the matrix");
    return accept();
  }

  // The share of the instructions that are useful products, and of the device that has work.
  double estimate(const Crew& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const auto order = static_cast<double>(std::clamp<Size>(order_of(p), 1, t.leaf));
    const auto sides = static_cast<double>(count_of_sides(p));
    const double crews = std::ceil(sides / (t.sharers * t.sides));
    const double rows = (std::ceil(order / t.span()) * t.unknowns + 1) / 2;
    const double column = rows * (t.sides + 2 + 6.0 / t.sharers) + 3 * t.sides + 8;
    const double threads = crews * t.size() * static_cast<double>(p.batch) / setting.device.hardware.compute_units;
    return order / 2 * sides / (crews * t.size() * column) * std::min(1.0, threads / 256);
  }

  // As many sides in each team as still give the device enough of them.
  static Crew fitting(Setting setting, int span) {
    const Problem& p = setting.problem;
    const Size sides = count_of_sides(p);
    Crew t;
    t.leaf = std::max(span, 32);
    span = std::max(8, power_covering(order_of(p), span));
    t.team = std::clamp(span / 2, 8, 32);
    t.unknowns = span / t.team;
    if (span >= 128 && p.batch == 1 && setting.device.ptx_level > 0) t.chunk = 16;
    const Size wanted_teams = Size{setting.device.hardware.compute_units} * 128 / t.team;
    const int most_bytes = p.type == Type::c64 && setting.device.ptx_level == 0 ? 128 : 256;  // More spill on RDNA.
    const int most_sides = std::clamp(most_bytes / (t.unknowns * bytes_of(p.type)), 1, 4);
    t.sides = power_covering(std::min(sides, sides * p.batch / wanted_teams), most_sides);
    t.group_size = std::min(128, setting.device.max_group_size >= 128 ? 128 : 64);
    t.sharers = power_covering(ceil_div(sides, t.sides), t.group_size / t.team);
    t.group_size = std::max(t.size(), span > 32 ? 32 : 64);
    return t;
  }

  std::vector<Crew> suggest(Setting setting) const override {
    const Problem& p = setting.problem;
    std::vector<Crew> configs;
    if (op() != ops::posv) {
      const int widest = bytes_of(p.type) > 8 || setting.device.ptx_level == 0 ? 128 : 256;
      for (const int span : {widest, widest / 2, 32}) configs.push_back(fitting(setting, setting.on_cpu() ? 32 : span));
      return configs;
    }
    for (const Team& team : suggested_teams(setting)) {
      Crew& t = configs.emplace_back(Crew{team});
      t.unknowns = power_covering(ceil_div(p.n, t.team), 8);
      t.sides = power_covering(p.k, 4);
      t.chunk = std::min(8, t.team);
      while (p.is_variable && t.unknowns > 1 && t.local_bytes(p) > setting.device.pool_bytes) t.unknowns /= 2;
      // There, the compiler would choose to spill for the sake of more work-groups.
      if (setting.device.needs_more_registers && bytes_of(p.type) < 16) t.register_cap = 168;
    }
    return configs;
  }

  void define_derived(Source& source, const Crew& t, Setting setting) const override {
    if (t.register_cap < 256) source.register_cap = t.register_cap;
    source.define("crew_numbers", t.numbers(setting.problem));
    if (op() == ops::posv) {
      source.define("factors", 1);
      source.define("teams", 1);
      return define_team(source, setting);
    }
    source.define("unrolled", setting.on_cpu() ? 0 : 1);
    source.define("ptx_level", setting.device.ptx_level);
    define_batching(source, setting.problem);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Crew& t = parts.params;
    const Problem& p = parts.setting.problem;
    const Problem forward = op() == ops::trsm ? p : substitution_in(p, true);
    const Size groups = ceil_div(t.crews_of_matrix(p) * p.batch, t.crews());
    const Launcher launch = parts.launcher("solve_team", t.group_size, {t.local_bytes(p), true})
                                .spread_evenly(groups, parts.setting.device);
    const auto solve = [=](Queue& queue, const SolveBlock& block, const auto&... more) {
      const ForwardBlock x(forward, block);
      launch(queue, groups, static_cast<int>(block.size), count_of_sides(p), p.batch, t.crews_of_matrix(p),
             p.op == ops::trsm ? 1 : 2, scalar_argument(p.type, block.alpha), x.a, x.down, x.across,
             int{p.diagonal == Diagonal::unit}, int{forward.transa == Trans::conjugate}, x.c, x.along, x.apart,
             more...);
    };
    if (op() == ops::trsm) return plan_by_halves(p, t.leaf, parts.choice, parts.context, solve);
    return plan_of([solve, p](Queue& queue, const Operands& x) {
      const SolveBlock whole{x.a, x.c, p.n, 1};
      if (p.is_variable)
        return solve(queue, whole, x.info.memory, x.info.offset, orders_in(x).memory, orders_in(x).offset);
      p.op == ops::posv ? solve(queue, whole, x.info.memory, x.info.offset) : solve(queue, whole);
    });
  }
};

}  // namespace

const Variant& trsm_team() {
  static const CrewVariant variant("trsm_team", trsm_scope());
  return variant;
}

const Variant& potrs_team() {
  static const CrewVariant variant("potrs_team", solver_scope(ops::potrs).and_also({"batching"}));
  return variant;
}

const Variant& posv_team() {
  static const CrewVariant variant("posv_team", solver_scope(ops::posv).and_also({"batching"}));
  return variant;
}

}  // namespace tilefit
