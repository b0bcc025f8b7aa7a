#include "kernels/solve/solve.hpp"

#include "kernels/check/random.hpp"
#include "kernels/cholesky/known_factor.hpp"

namespace tilefit {
namespace {

std::array<Shape, 3> shapes(const Problem& p) {
  const Size order = order_of(p);
  const Size sides = count_of_sides(p);
  return {Shape{order, order}, Shape{}, p.side == Side::left ? Shape{order, sides} : Shape{sides, order}};
}

double flops(const Problem& p) {
  const auto order = static_cast<double>(order_of(p));
  const double solving = order * order * static_cast<double>(count_of_sides(p)) * (p.op == Op::trsm ? 1 : 2);
  return solving * operations_in(p.type) * static_cast<double>(p.batch) +
         (p.op == Op::posv ? operation_of(Op::potrf).flops(p) : 0);
}

double traffic(const Problem& p) {
  const auto order = static_cast<double>(order_of(p));
  const double triangle = order * (order + 1) / (p.op == Op::posv ? 1 : 2);
  return (triangle + 2 * order * static_cast<double>(count_of_sides(p))) * static_cast<double>(p.batch) *
         bytes_of(p.type);
}

Problem resized(Problem problem, Size order, Size sides) {
  const bool swapped = problem.op == Op::trsm && problem.side == Side::right;
  (problem.op == Op::trsm ? problem.m : problem.n) = swapped ? sides : order;
  (problem.op == Op::trsm ? problem.n : problem.k) = swapped ? order : sides;
  return problem;
}

Problem ragged(const Problem& problem) {
  Problem small = resized(problem, with_rest_of(order_of(problem), 148), with_rest_of(count_of_sides(problem), 68));
  small.batch = std::min<Size>(problem.batch, 2);
  return small;
}

Problem fraction(const Problem& problem) {
  const Size order = order_of(problem);
  if (problem.batch < 16)
    return resized(problem, std::max<Size>(1, with_rest_of(order, order / 32 * 4)), count_of_sides(problem));
  Problem part = problem;
  part.batch /= 16;
  return part;
}

Mistake check_known_answer(const Plan& plan, const Problem& p, Device& device, Queue& queue) {
  const Layouts layouts = layouts_for(p);
  const Scalar alpha = p.op != Op::trsm ? 1 : is_complex(p.type) ? Scalar(1, -1) : -2;
  HostMatrix product(p.type, layouts.a);
  HostMatrix factors = product;
  HostMatrix c(p.type, layouts.c);
  HostMatrix expected = c;
  Random random(6);
  for (Size matrix = 0; matrix < p.batch; ++matrix) {
    const KnownFactor factor(p.type, order_of(p), random, p.diagonal);
    factor.store(p.uplo, matrix, factors, product);
    for (Size side = 0; side < count_of_sides(p); ++side) {
      std::vector<double> solution(order_of(p));
      for (double& value : solution) value = random.integer(3);
      std::vector<double> given = solution;
      if (p.op != Op::trsm || !runs_forward(p)) given = factor.times(given, Trans::transpose);
      if (p.op != Op::trsm || runs_forward(p)) given = factor.times(given, Trans::none);
      for (Size i = 0; i < order_of(p); ++i) {
        const auto [row, column] = p.side == Side::left ? std::pair(i, side) : std::pair(side, i);
        const Scalar phase = takes_conjugate_phases(p) ? std::conj(factor.phase(i)) : factor.phase(i);
        c.set(row, column, matrix, phase * given[i] / alpha);
        expected.set(row, column, matrix, phase * solution[i]);
      }
    }
  }
  HostMatrix a = p.op == Op::posv ? product : factors;
  std::vector<std::int32_t> info(p.batch);
  const Size info_bytes = p.batch * Size{sizeof(std::int32_t)};
  const Buffer info_buffer = device.allocate(info_bytes);
  queue.fill(info_buffer.get(), p.op == Op::posv ? poison_byte : 0, info_bytes);
  run_once(plan,
           {.a = a.upload(device, queue), .c = c.upload(device, queue), .info = {info_buffer.get()}, .alpha = alpha},
           device, queue);
  a.download(queue);
  c.download(queue);
  queue.read(info.data(), info_buffer.get(), 0, info_bytes);
  if (std::ranges::count(info, 0) != p.batch) return "info is not 0";
  if (Mistake mistake = a.compare(factors, 32 * epsilon_of(p.type))) return "in A, " + *mistake;
  return c.compare(expected, 128 * epsilon_of(p.type));
}

}  // namespace

const Operation& solve_operation() {
  static constexpr Operation operation{shapes, flops, traffic, ragged, fraction, check_known_answer};
  return operation;
}

}  // namespace tilefit
