// C = alpha op(A) op(A)^H + beta C on one triangle: a GEMM whose two inputs are one.
#include "kernels/core/composite.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit {
namespace {

std::array<Shape, 3> shapes(const Problem& p) {
  const auto [a, b, c] = gemm_operation().shapes(product_of_syrk(p));
  return {a, Shape{}, c};
}

double flops(const Problem& p) { return gemm_operation().flops(product_of_syrk(p)); }

double traffic(const Problem& p) {
  const auto n = static_cast<double>(p.n);
  return n * (static_cast<double>(p.k) + (n + 1) / 2) * static_cast<double>(p.batch) * bytes_of(p.type);
}

Problem ragged(const Problem& problem) {
  Problem small = problem;
  small.n = with_rest_of(problem.n, 140);
  small.k = 139;
  small.batch = std::min<Size>(problem.batch, 2);
  return small;
}

Problem fraction(const Problem& problem) {
  Problem part = problem;
  Size& cut = problem.batch >= 16 ? part.batch : part.n;
  cut = std::max<Size>(1, with_rest_of(cut, cut / 64 * 4));
  return part;
}

Mistake check_known_answer(const Plan& plan, const Problem& p, Device& device, Queue& queue) {
  return check_product(plan, product_of_syrk(p), Inputs::one, device, queue);
}

Operands with_a_twice(const Operands& x) { return {x.a, x.a, x.c, {}, x.alpha, x.beta}; }

}  // namespace

Problem product_of_syrk(const Problem& syrk) {
  Problem product = syrk;
  product.op = Op::gemm;
  product.m = syrk.n;
  product.transb = syrk.transa == Trans::none ? adjoint_in(syrk.type) : Trans::none;
  return product;
}

const Operation& syrk_operation() {
  static constexpr Operation operation{shapes, flops, traffic, ragged, fraction, check_known_answer};
  return operation;
}

const Variant& syrk_by_gemm() {
  static const Composite variant("syrk_by_gemm", Op::syrk, {{"product", product_of_syrk, with_a_twice}});
  return variant;
}

const Variant& herk_by_gemm() {
  static const Composite variant("herk_by_gemm", Op::herk, {{"product", product_of_syrk, with_a_twice}});
  return variant;
}

}  // namespace tilefit
