#include "kernels/gemm/gemm.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/host_matrix.hpp"
#include "kernels/random.hpp"

namespace tilefit {
namespace {

std::array<Shape, 3> shapes(const Problem& p) {
  return {a_is_along_k(p) ? Shape{p.k, p.m} : Shape{p.m, p.k}, b_is_along_k(p) ? Shape{p.k, p.n} : Shape{p.n, p.k},
          Shape{p.m, p.n}};
}

double written_elements(const Problem& p) {
  const auto across = static_cast<double>(p.uplo == Uplo::upper ? p.n : p.m);
  const auto along = static_cast<double>(p.uplo == Uplo::upper ? p.m : p.n);
  if (p.uplo == Uplo::full) return across * along;
  const double diagonal = std::min(across, along);
  return diagonal * across - diagonal * (diagonal - 1) / 2;
}

double flops(const Problem& p) {
  return 2 * written_elements(p) * static_cast<double>(p.k) * static_cast<double>(p.batch);
}

double traffic(const Problem& p) {
  const double read = static_cast<double>(p.m + p.n) * static_cast<double>(p.k);
  return (read + written_elements(p)) * static_cast<double>(p.batch) * bytes_of(p.type);
}

Problem ragged(const Problem& problem) {
  Problem small = problem;
  small.m = with_rest_of(problem.m, 276);
  small.n = with_rest_of(problem.n, problem.uplo == Uplo::upper ? 268 : 140);
  small.k = 139;
  small.batch = std::min<Size>(problem.batch, 2);
  return small;
}

Problem fraction(const Problem& problem) {
  Problem part = problem;
  if (problem.batch >= 16) {
    part.batch /= 16;
  } else if (problem.k >= 1024) {
    part.k /= 16;
  } else {
    Size& longer = problem.m > problem.n ? part.m : part.n;
    longer = std::max<Size>(1, with_rest_of(longer, longer / 64 * 4));
  }
  return part;
}

// Fills an operand with small integers, and gives them again as rows of k for each outer index.
std::vector<int> fill_operand(HostMatrix& operand, bool along_k, Random& random) {
  const Layout& layout = operand.layout();
  std::vector<int> values(layout.rows * layout.columns * layout.batch);
  operand.for_each(Uplo::full, [&](Size row, Size column, Size matrix) {
    const Size index = along_k ? column * layout.rows + row : row * layout.columns + column;
    operand.set(row, column, matrix, values[matrix * layout.rows * layout.columns + index] = random.integer(3));
  });
  return values;
}

Mistake check_known_answer(const Plan& plan, const Problem& p, Device& device, Queue& queue) {
  return check_product(plan, p, Inputs::two, device, queue);
}

}  // namespace

Mistake check_product(const Plan& plan, const Problem& p, Inputs inputs, Device& device, Queue& queue) {
  const Layouts layouts = layouts_for(p);
  Random random(1);
  HostMatrix a(p.type, layouts.a);
  HostMatrix b(p.type, layouts.b);
  const std::vector<int> a_values = fill_operand(a, a_is_along_k(p), random);
  const std::vector<int> b_values = inputs == Inputs::one ? a_values : fill_operand(b, b_is_along_k(p), random);
  Operands operands{.a = a.upload(device, queue), .b = b.upload(device, queue), .alpha = 2};

  for (const double beta : {0.0, -3.0}) {
    HostMatrix c(p.type, layouts.c);
    HostMatrix expected(p.type, layouts.c);
    c.for_each(p.uplo, [&](Size i, Size j, Size matrix) {
      const auto row = a_values.begin() + (matrix * p.m + i) * p.k;
      const int sum = std::inner_product(row, row + p.k, b_values.begin() + (matrix * p.n + j) * p.k, 0);
      const int old = random.integer(9);
      if (beta != 0) c.set(i, j, matrix, old);
      expected.set(i, j, matrix, 2 * sum + beta * old);
    });
    operands.c = c.upload(device, queue);
    operands.beta = beta;
    run_once(plan, operands, device, queue);
    c.download(queue);
    if (Mistake mistake = c.compare(expected, 0)) return mistake;
  }
  return std::nullopt;
}

const Operation& gemm_operation() {
  static constexpr Operation operation{shapes, flops, traffic, ragged, fraction, check_known_answer};
  return operation;
}

}  // namespace tilefit
