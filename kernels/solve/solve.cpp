#include "kernels/solve/solve.hpp"

#include <algorithm>

#include "kernels/cholesky/cholesky.hpp"

namespace tilefit {
namespace {

constexpr std::array trsm_attributes{&attributes::transa, &attributes::uplo, &attributes::side, &attributes::diag};
constexpr std::array solver_attributes{&attributes::uplo, &attributes::side, &attributes::batching};

BySlot<OperandShape> trsm_shapes(const Problem& p) {
  const Dimension order = p.side == Side::left ? Dimension::m : Dimension::n;
  const DiagonalUse diagonal = p.diagonal == Diagonal::unit ? DiagonalUse::without : DiagonalUse::with;
  return {{{order, order, p.uplo, diagonal}, {}, {Dimension::m, Dimension::n}}};
}

BySlot<OperandShape> solver_shapes(const Problem& p) {
  using enum Dimension;
  return with_own_sizes(p, {{{n, n, p.uplo},
                             {},
                             p.side == Side::left ? OperandShape{n, k} : OperandShape{k, n},
                             p.op == ops::posv ? one_per_matrix : OperandShape{}}});
}

void transpose(Request& request) {
  Problem& p = request.problem;
  p.side = p.side == Side::left ? Side::right : Side::left;
  if (p.op == ops::trsm) std::swap(p.m, p.n);
}

// With alpha = 0, B becomes zeros, as an empty product makes them.
void simplify_trsm(Request& request) {
  const Problem p = request.problem;
  if (request.alpha == 0.0) request.problem = {.type = p.type, .math = p.math, .m = p.m, .n = p.n, .batch = p.batch};
}

// Without right-hand sides, A is still factored.
void simplify_posv(Request& request) {
  const Problem p = request.problem;
  if (p.n > 0 && p.k > 0) return;
  request.problem = {.op = ops::potrf,
                     .type = p.type,
                     .math = p.math,
                     .n = p.n,
                     .batch = p.batch,
                     .uplo = p.uplo,
                     .is_variable = p.is_variable};
  request.sources[slot::c] = slot::a;
}

double flops(const Problem& p) {
  if (p.is_variable) return summed_over_batch(p, flops);
  const auto order = static_cast<double>(order_of(p));
  const double solving = order * order * static_cast<double>(count_of_sides(p)) * (p.op == ops::trsm ? 1 : 2);
  return solving * operations_in(p.type) * static_cast<double>(p.batch) + (p.op == ops::posv ? ops::potrf.flops(p) : 0);
}

double traffic(const Problem& p) {
  if (p.is_variable) return summed_over_batch(p, traffic);
  const auto order = static_cast<double>(order_of(p));
  const double triangle = order * (order + 1) / (p.op == ops::posv ? 1 : 2);
  return (triangle + 2 * order * static_cast<double>(count_of_sides(p))) * static_cast<double>(p.batch) *
         bytes_of(p.type);
}

Problem resized(Problem problem, Size order, Size sides) {
  const bool swapped = problem.op == ops::trsm && problem.side == Side::right;
  (problem.op == ops::trsm ? problem.m : problem.n) = swapped ? sides : order;
  (problem.op == ops::trsm ? problem.n : problem.k) = swapped ? order : sides;
  return problem;
}

Problem ragged(const Problem& problem) {
  Problem small = resized(problem, with_rest_of(order_of(problem), 148), with_rest_of(count_of_sides(problem), 68));
  small.batch = ragged_batch(problem);
  return small;
}

// Has unknowns after the largest block of one launch.
Problem beyond_one_block(const Problem& problem) {
  Problem larger = resized(problem, with_rest_of(order_of(problem), 540), with_rest_of(count_of_sides(problem), 4));
  larger.batch = 1;
  return larger;
}

Problem fraction(const Problem& problem) {
  const Size order = order_of(problem);
  if (problem.batch < 16)
    return resized(problem, std::max<Size>(1, with_rest_of(order, order / 32 * 4)), count_of_sides(problem));
  Problem part = problem;
  part.batch /= 16;
  return part;
}

// One side, many, and a batch. A single potrs or posv is made of operations that have their own.
template <const Operation& op>
std::vector<Problem> workload(const DeviceInfo& /*device*/, Type type, Size s) {
  Problem batch = resized(usual_problem(op, type), 32, 1);
  batch.batch = s;
  if (batch.op != ops::trsm) return {batch};
  return {resized(usual_problem(op, type), s, 1), resized(usual_problem(op, type), s, s / 4), batch};
}

constexpr Operation solver(std::string_view name, const BySlot<OperandSpec>& operands, void (*simplify)(Request&),
                           decltype(Operation::workload) its_workload) {
  return {.name = name,
          .types = blas_types,
          .has_k = true,
          .attributes = solver_attributes,
          .operands = operands,
          .shapes = solver_shapes,
          .transpose = transpose,
          .simplify = simplify,
          .flops = flops,
          .traffic = traffic,
          .cases = solve_cases,
          .ragged = ragged,
          .fraction = fraction,
          .workload = its_workload};
}

}  // namespace

constexpr Operation ops::trsm{
    .name = "trsm",
    .types = blas_types,
    .has_m = true,
    .attributes = trsm_attributes,
    .operands = {{{"a", "trsm: A"}, {}, {"b", "trsm: B", Access::update}}},
    .factors = Operation::Factors::alpha,
    .shapes = trsm_shapes,
    .transpose = transpose,
    .simplify = simplify_trsm,
    .flops = flops,
    .traffic = traffic,
    .cases = solve_cases,
    .ragged = ragged,
    .further_ragged = beyond_one_block,
    .fraction = fraction,
    .workload = workload<ops::trsm>,
};

constexpr Operation ops::potrs =
    solver("potrs",
           with_orders("potrs: sizes_n", {{{"a", "potrs: A"},
                                           {},
                                           {"b", "potrs: B", Access::update},
                                           {"info", "potrs: info", Access::write, OperandSpec::Kind::info}}}),
           nullptr, workload<ops::potrs>);

constexpr Operation ops::posv =
    solver("posv",
           with_orders("posv: sizes_n", {{{"a", "posv: A", Access::update},
                                          {},
                                          {"b", "posv: B", Access::update},
                                          {"info", "posv: info", Access::write, OperandSpec::Kind::info}}}),
           simplify_posv, workload<ops::posv>);

}  // namespace tilefit
