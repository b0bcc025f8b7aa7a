#include "kernels/cholesky/cholesky.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cholesky/known_factor.hpp"

namespace tilefit {
namespace {

constexpr std::array cholesky_attributes{&attributes::uplo, &attributes::batching};

BySlot<OperandShape> shapes(const Problem& p) {
  return with_own_sizes(p, {{{}, {}, {Dimension::n, Dimension::n, p.uplo}, one_per_matrix}});
}

double flops(const Problem& p) {
  if (p.is_variable) return summed_over_batch(p, flops);
  const auto n = static_cast<double>(p.n);
  return n * (n + 1) * (2 * n + 1) / 6 * operations_in(p.type) * static_cast<double>(p.batch);
}

double traffic(const Problem& p) {
  if (p.is_variable) return summed_over_batch(p, traffic);
  const auto n = static_cast<double>(p.n);
  return n * (n + 1) * static_cast<double>(p.batch) * bytes_of(p.type);
}

Problem ragged(const Problem& problem) {
  Problem small = problem;
  small.n = with_rest_of(problem.n, 204);
  small.batch = ragged_batch(problem);
  return small;
}

// Has rows below the widest panel.
Problem beyond_one_panel(const Problem& problem) {
  Problem larger = problem;
  larger.n = with_rest_of(problem.n, 284);
  larger.batch = 1;
  return larger;
}

std::vector<Case> cases(const Problem& p, Check check) {
  if (p.is_variable) return variable_cases(p, check);
  Random random(5);
  const OperandCase factoring = KnownFactor(p.n, random).factorisation(p);
  std::vector<Case> all{{{{{}, {}, factoring, info_case(p)}}}};
  if (check != Check::small) return all;
  const Size bad = p.n * 2 / 3;
  for (const double pivot : {-1.0, double{NAN}})
    all.push_back({{{{}, {}, {with_pivot(factoring.before, p, bad, pivot)}, info_case(p, bad + 1)}}});
  return all;
}

std::vector<Problem> workload(const DeviceInfo& device, Type type, Size s) {
  std::vector<Problem> problems;
  const auto add = [&](Size order, Uplo uplo, Size batch = 1) {
    problems.push_back({.op = ops::potrf, .type = type, .n = order, .batch = batch, .uplo = uplo});
  };
  add(2 * s, Uplo::lower);
  add(s / 2, Uplo::upper);
  add(32, Uplo::lower, s);
  if (device.kind == DeviceKind::cpu || is_complex(type)) return problems;  // As GEMM's list is short there.

  for (const Size order : {s, s / 4, s / 16}) add(order, Uplo::lower);
  add(8, Uplo::lower, 16 * s);
  add(64, Uplo::lower, s);
  add(256, Uplo::lower, s / 16);
  return problems;
}

}  // namespace

constexpr Operation ops::potrf{
    .name = "potrf",
    .types = blas_types,
    .attributes = cholesky_attributes,
    .operands = with_orders(
        "potrf: sizes_n",
        {{{}, {}, {"a", "potrf: A", Access::update}, {"info", "potrf: info", Access::write, OperandSpec::Kind::info}}}),
    .shapes = shapes,
    .flops = flops,
    .traffic = traffic,
    .cases = cases,
    .ragged = ragged,
    .further_ragged = beyond_one_panel,
    .fraction = fraction_of_order,
    .workload = workload,
    .families = &cholesky_families,
};

}  // namespace tilefit
