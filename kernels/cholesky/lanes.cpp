// The three variants of lanes.cl: it factors, solves with a factor, or does both.
#include "embedded/kernels/cholesky/lanes.cl.hpp"
#include "embedded/kernels/cholesky/variable_lanes.cl.hpp"
#include "embedded/kernels/common/across_lanes.cl.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/common/across_lanes.hpp"
#include "kernels/common/variable.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

struct Lanes {
  int lanes = 4;   // Matrices at a time.
  int rows = 4;    // Of a column, whose sums are in registers.
  int shares = 4;  // Of the batch, for each compute unit.
};

class LanesVariant final : public VariantOf<Lanes> {
 public:
  LanesVariant(std::string_view name, Op op)
      : VariantOf({.name = name,
                   .scope = {op, real_types, {"uplo", "side", "batching"}},
                   .revision = 1,
                   .files = {embedded::kernels_common_across_lanes, variable_file(), embedded::kernels_cholesky_lanes,
                             embedded::kernels_cholesky_variable_lanes},
                   .parameters = {
                       axis("lanes", &Lanes::lanes, {2, 4, 8, 16}),
                       axis("rows", &Lanes::rows, {1, 2, 4, 8}),
                       launch_axis("shares", &Lanes::shares, {1, 4, 16}),
                   }}) {}

  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    if (p.is_variable) return true;  // The only other kernels for it are made for GPUs.
    return p.n > 0 && p.n <= 48 && p.k <= 2 * Size{native_lanes(setting)} && p.batch >= native_lanes(setting);
  }

 private:
  bool factors() const { return op() != ops::potrs; }
  bool solves() const { return op() != ops::potrf; }

  Verdict rules(const Lanes& /*lanes*/, Setting setting) const override {
    if (const Verdict verdict = check_serial_groups(setting); !verdict) return verdict;
    return setting.problem.n < 1 << 14 ? accept() : reject("its indices would exceed 32 bits");
  }

  Lanes simplify(Lanes l, Setting /*setting*/) const override {
    if (!factors()) l.rows = 1;
    return l;
  }

  Verdict prune(const Lanes& l, Setting setting) const override {
    if (setting.problem.n > 128 && !setting.problem.is_variable)
      return reject("so many large matrices do not fit a core's cache");
    return l.lanes < 2 * setting.problem.batch ? accept() : reject("most lanes would have no matrix");
  }

  // Lanes may lie beyond the batch, and rows below the matrix.
  double estimate(const Lanes& l, Setting setting) const override {
    const Problem& p = setting.problem;
    const double filled = static_cast<double>(p.batch) / static_cast<double>(round_up(p.batch, l.lanes));
    return filled / (1 + l.rows / static_cast<double>(p.n + 1));
  }

  std::vector<Lanes> suggest(Setting setting) const override {
    const int lanes = native_lanes(setting);
    const int rows = setting.problem.n <= 8 ? 2 : 4;
    return {{lanes, rows}, {std::max(2, lanes / 2), rows}};
  }

  void define_derived(Source& source, const Lanes& /*lanes*/, Setting setting) const override {
    define_batching(source, setting.problem);
    source.define("factors", factors() ? 1 : 0);
    source.define("solves", solves() ? 1 : 0);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Lanes& l = parts.params;
    const Problem& p = parts.setting.problem;
    // One side, and the triangle.
    const BatchShares shares(parts.setting, l.lanes, l.shares, p.n + p.n * (p.n + 2 * Size{l.rows} - 1) / 2,
                             parts.context.workspace_limit);
    return plan_of(
        [=, launch = parts.launcher("cholesky_lanes", 1), solves = solves()](Queue& queue, const Operands& x) {
          const Matrix& a = solves ? x.a : x.c;
          const bool is_lower = p.uplo == Uplo::lower;
          const bool is_left = p.side == Side::left;
          const auto launch_with = [&](auto... sizes) {
            launch(queue, shares.groups, static_cast<int>(p.n), p.batch, shares.matrices, a, is_lower ? Size{1} : a.ld,
                   is_lower ? a.ld : Size{1}, p.k, x.c, is_left ? Size{1} : x.c.ld, is_left ? x.c.ld : Size{1},
                   x.info.memory, x.info.offset, x.workspace, shares.room, sizes...);
          };
          p.is_variable ? launch_with(orders_in(x).memory, orders_in(x).offset) : launch_with();
        },
        shares.workspace_bytes);
  }
};

}  // namespace

const Variant& cholesky_lanes() {
  static const LanesVariant variant("cholesky_lanes", ops::potrf);
  return variant;
}

const Variant& potrs_lanes() {
  static const LanesVariant variant("potrs_lanes", ops::potrs);
  return variant;
}

const Variant& posv_lanes() {
  static const LanesVariant variant("posv_lanes", ops::posv);
  return variant;
}

}  // namespace tilefit
