#include "embedded/kernels/cholesky/strips.cl.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/cholesky/recursion.hpp"
#include "kernels/core/variant_of.hpp"

namespace tilefit {
namespace {

struct Strips {
  int lanes = 4;    // Elements in a vector.
  int vectors = 3;  // A strip is this many vectors high.
  int panel = 128;
  int outer_block = 256;
  int shares = 1;  // Of a panel's rows, for each compute unit. Each packs the diagonal block anew.

  int rows() const { return lanes * vectors; }
};

class StripsVariant final : public VariantOf<Strips> {
 public:
  StripsVariant()
      : VariantOf({.name = "cholesky_strips",
                   .scope = {ops::potrf, real_types, {"uplo"}},
                   .revision = 1,
                   .files = {embedded::kernels_cholesky_strips},
                   .parameters = {
                       axis("lanes", &Strips::lanes, {2, 4, 8, 16}),
                       axis("vectors", &Strips::vectors, {1, 2, 3, 4, 6}),
                       axis("panel", &Strips::panel, {32, 64, 96, 128, 192, 256}),
                       launch_axis("outer_block", &Strips::outer_block, {128, 192, 256, 384, 512, 768, 1024}),
                       launch_axis("shares", &Strips::shares, {1, 2, 4}),
                   }}) {}

  bool suits(Setting /*setting*/) const override { return true; }

  std::vector<Child> children(const Problem& p) const override {
    return {{"trailing", typical_trailing_update(p, p.n >= 8192 ? 512 : 256)}};
  }

 private:
  Verdict rules(const Strips& s, Setting setting) const override {
    if (const Verdict verdict = check_serial_groups(setting); !verdict) return verdict;
    if (s.rows() % 4 != 0) return reject("a strip does not hold whole fours of rows");
    if (s.outer_block % s.panel != 0) return reject("the outer block is not whole panels");
    if (Size{s.panel} * (s.panel + 4) / 2 * bytes_of(setting.problem.type) > setting.device.local_bytes) {
      return reject("the diagonal block exceeds local memory");
    }
    return accept();
  }

  Verdict prune(const Strips& s, Setting setting) const override {
    const Size n = setting.problem.n;
    if (s.panel > std::max<Size>(32, 2 * n - 1) || s.outer_block > std::max<Size>(256, 2 * n - 1)) {
      return reject("a smaller block already covers the matrix");
    }
    if (n > 64 && s.lanes != native_lanes(setting)) return reject("the vectors are not the processor's own");
    return accept();
  }

  // Narrow blocks mean more launches and more passes over the matrix, and a strip may lie partly outside it.
  double estimate(const Strips& s, Setting setting) const override {
    const Size n = std::max<Size>(1, setting.problem.n);
    const auto loss = [&](int width, double half_speed_at) { return width >= n ? 0 : half_speed_at / width; };
    const double filled = static_cast<double>(n) / static_cast<double>(round_up(n, s.rows()));
    return filled / (1 + loss(s.panel, 16) + loss(s.outer_block, 32));
  }

  std::vector<Strips> suggest(Setting setting) const override {
    const Size n = setting.problem.n;
    const Strips first{.lanes = native_lanes(setting),
                       .vectors = n <= 64 || native_lanes(setting) == 2 ? 2 : 3,
                       .panel = n <= 32   ? 32
                                : n <= 64 ? 64
                                          : 128,
                       .outer_block = n >= 4096 ? 512 : 256};
    Strips narrower = first;
    narrower.panel = std::max(32, first.panel / 2);
    return {first, narrower};
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Strips& s = parts.params;
    const Problem& p = parts.setting.problem;
    const Size shares = ceil_div(Size{s.shares} * parts.setting.device.hardware.compute_units, p.batch);
    const FactorPanel factor_panel =
        in_two_launches(p, parts.launcher("cholesky_diagonal", 1), parts.launcher("cholesky_solve", 1),
                        [shares, rows = s.rows()](Size below) { return round_up(ceil_div(below, shares), rows); });
    const Updater updater{parts.choice.children.at("trailing"), p.math};
    return plan_on({s.panel, s.outer_block, 0, updater, updater, factor_panel}, p, parts.context);
  }
};

}  // namespace

const Variant& cholesky_strips() {
  static const StripsVariant variant;
  return variant;
}

}  // namespace tilefit
