#include <cmath>

#include "embedded/kernels/solve/logdet.cl.hpp"
#include "kernels/check/patterns.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

BySlot<OperandShape> shapes(const Problem& /*problem*/) {
  return {{{Dimension::n, Dimension::n, Uplo::full, DiagonalUse::alone}, {}, one_per_matrix}};
}

double flops(const Problem& p) { return static_cast<double>(p.n) * static_cast<double>(p.batch); }
double traffic(const Problem& p) {
  return static_cast<double>(p.n + 1) * static_cast<double>(p.batch) * bytes_of(p.type);
}

Problem ragged(const Problem& problem) {
  Problem small = problem;
  small.n = 301;
  small.batch = std::min<Size>(problem.batch, 2);
  return small;
}

Problem fraction(const Problem& problem) {
  Problem part = problem;
  part.batch = ceil_div(problem.batch, 16);
  return part;
}

std::vector<Case> cases(const Problem& p, Check /*check*/) {
  // A short period would repeat the same roundings, which then add up.
  Random random(5);
  std::vector<double> pivots(p.n);
  for (double& value : pivots) value = 1.5 + random.real(digits_of(Type::f32) - 1) / 2;
  const auto pivot = [pivots](Size j, Size matrix) { return pivots[j] * weight_of(matrix, -1); };
  const Fill factor =
      fill_in(p.type, [=]<class T>(T* column, Size j, Size matrix) { column[j] = element_from<T>(pivot(j, matrix)); });
  const Fill result = fill_in(p.type, [=, n = p.n]<class T>(T* sum, Size /*j*/, Size matrix) {
    double total = 0;
    for (Size j = 0; j < n; ++j) total += 2 * std::log(pivot(j, matrix));
    *sum = element_from<T>(total);
  });
  return {{{{{factor}, {}, {.after = result, .unit = rounding_unit(p.type, p.n)}}}}};
}

struct Logdet {
  int group_size = 64;
};

class LogdetVariant final : public VariantOf<Logdet> {
 public:
  LogdetVariant()
      : VariantOf({.name = "logdet_plain",
                   .scope = {ops::logdet, real_types},
                   .revision = 1,
                   .files = {embedded::kernels_solve_logdet},
                   .parameters = {axis("group_size", &Logdet::group_size, {1, 16, 32, 64, 128, 256})}}) {}

  bool suits(Setting /*setting*/) const override { return true; }

 private:
  Verdict rules(const Logdet& t, Setting setting) const override {
    return t.group_size <= setting.device.max_group_size ? accept() : reject("the work-group is too large");
  }

  double estimate(const Logdet& /*logdet*/, Setting /*setting*/) const override { return 1; }
  std::vector<Logdet> suggest(Setting setting) const override {
    return {{setting.problem.n > 256 ? 256 : 32}, {16}, {1}};
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Launcher add_up = parts.launcher("logdet", parts.params.group_size);
    return plan_of([add_up, p = parts.setting.problem](Queue& queue, const Operands& x) {
      add_up(queue, p.batch, p.n, x.a, x.c);
    });
  }
};

}  // namespace

constexpr Operation ops::logdet{
    .name = "logdet",
    .types = real_types,
    .operands = {{{"a", "logdet: A"}, {}, {"result", "logdet: the result", Access::write, OperandSpec::Kind::results}}},
    .shapes = shapes,
    .flops = flops,
    .traffic = traffic,
    .cases = cases,
    .ragged = ragged,
    .fraction = fraction,
};

const Variant& logdet_plain() {
  static const LogdetVariant variant;
  return variant;
}

}  // namespace tilefit
