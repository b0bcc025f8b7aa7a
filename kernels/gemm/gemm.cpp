#include "kernels/gemm/gemm.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/check/host_matrix.hpp"
#include "kernels/check/random.hpp"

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
  return 2 * operations_in(p.type) * written_elements(p) * static_cast<double>(p.k) * static_cast<double>(p.batch);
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

// Has no more tiles than the problem, so that k is cut into slices wherever the problem's is.
Problem few_tiles(const Problem& problem) {
  Problem deep = problem;
  deep.m = std::min(problem.m, with_rest_of(problem.m, 20));
  deep.n = std::min(problem.n, with_rest_of(problem.n, 20));
  deep.k = std::min<Size>(problem.k, 4099);
  deep.batch = 1;
  return deep;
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

// The parts of op(A) or op(B), as rows of k for each outer index. A real type has no imaginary ones.
struct Integers {
  std::vector<int> real;
  std::vector<int> imaginary;

  Integers conjugated() const {
    Integers other = *this;
    for (int& value : other.imaginary) value = -value;
    return other;
  }

  Scalar dot(Size line, const Integers& other, Size other_line, Size k) const {
    const auto sum = [&](const std::vector<int>& x, const std::vector<int>& y) {
      return static_cast<double>(
          std::inner_product(x.begin() + line * k, x.begin() + (line + 1) * k, y.begin() + other_line * k, 0));
    };
    if (imaginary.empty()) return sum(real, other.real);
    return {sum(real, other.real) - sum(imaginary, other.imaginary),
            sum(real, other.imaginary) + sum(imaginary, other.real)};
  }
};

Integers fill_operand(HostMatrix& operand, Type type, Trans trans, bool along_k, Random& random) {
  const Layout& layout = operand.layout();
  const Size count = layout.rows * layout.columns;
  Integers values{std::vector<int>(count * layout.batch),
                  std::vector<int>(is_complex(type) ? count * layout.batch : 0)};
  operand.for_each(Uplo::full, [&](Size row, Size column, Size matrix) {
    const Size index = matrix * count + (along_k ? column * layout.rows + row : row * layout.columns + column);
    Scalar value = values.real[index] = random.integer(3);
    if (is_complex(type)) value.imag(values.imaginary[index] = random.integer(3));
    operand.set(row, column, matrix, value);
  });
  return trans == Trans::conjugate ? values.conjugated() : values;
}

Mistake check_known_answer(const Plan& plan, const Problem& p, Device& device, Queue& queue) {
  return check_product(plan, p, Inputs::two, device, queue);
}

}  // namespace

Mistake check_product(const Plan& plan, const Problem& p, Inputs inputs, Device& device, Queue& queue) {
  const Layouts layouts = layouts_for(p);
  Random random(1);
  // No better aligned than the problem says, even where their columns' lengths would allow it.
  const Size offset = 16 + p.align % max_align / bytes_of(p.type);
  HostMatrix a(p.type, layouts.a, offset);
  HostMatrix b(p.type, layouts.b, offset);
  const Integers a_values = fill_operand(a, p.type, p.transa, a_is_along_k(p), random);
  const Integers b_values =
      inputs == Inputs::one ? a_values.conjugated() : fill_operand(b, p.type, p.transb, b_is_along_k(p), random);
  // Split arithmetic leaves a line of such numbers to another kernel.
  const Size huge_row = p.math == Math::split && inputs == Inputs::two ? p.m / 2 : -1;
  constexpr double huge = 0x1p60;
  for (Size i = 0; huge_row >= 0 && i < p.k; ++i) {
    const auto [row, column] = a_is_along_k(p) ? std::pair(i, huge_row) : std::pair(huge_row, i);
    a.set(row, column, 0, huge * a.get(row, column, 0));
  }
  const bool has_complex_factors = is_complex(p.type) && inputs == Inputs::two;
  Operands operands{
      .a = a.upload(device, queue), .b = b.upload(device, queue), .alpha = {2, has_complex_factors ? 1.0 : 0}};
  std::vector<Scalar> betas{0, -3};
  if (has_complex_factors) betas.emplace_back(1, -2);

  for (const Scalar beta : betas) {
    HostMatrix c(p.type, layouts.c);
    HostMatrix expected(p.type, layouts.c);
    c.for_each(p.uplo, [&](Size i, Size j, Size matrix) {
      Scalar old = random.integer(9);
      if (is_complex(p.type)) old.imag(random.integer(9));
      if (beta != 0.0) c.set(i, j, matrix, old);
      const Scalar alpha = operands.alpha * (i == huge_row && matrix == 0 ? huge : 1);
      const Scalar sum = alpha * a_values.dot(matrix * p.m + i, b_values, matrix * p.n + j, p.k) + beta * old;
      expected.set(i, j, matrix, p.uplo != Uplo::full && i == j ? sum.real() : sum);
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
  static constexpr Operation operation{shapes, flops, traffic, ragged, fraction, check_known_answer, few_tiles};
  return operation;
}

}  // namespace tilefit
