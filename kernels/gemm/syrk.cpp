// C = alpha op(A) op(A)^H + beta C on one triangle: a GEMM whose two inputs are one.
#include "kernels/check/case.hpp"
#include "kernels/core/composite.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit {
namespace {

constexpr std::array rank_update_attributes{&attributes::transa, &attributes::uplo};

Problem product_of(const Problem& syrk) {
  Problem product = syrk;
  product.op = ops::gemm;
  product.m = syrk.n;
  product.transb = syrk.transa == Trans::none ? adjoint_in(syrk.type) : Trans::none;
  return product;
}

BySlot<OperandShape> shapes(const Problem& p) {
  using enum Dimension;
  return {a_is_along_k(p) ? OperandShape{k, n} : OperandShape{n, k}, {}, OperandShape{n, n, p.uplo}};
}

void require_valid(const Problem& p) {
  require(p.op != ops::herk || p.transa != Trans::transpose, "herk takes the transposes N and C");
}

void transpose(Request& request) {
  Problem& p = request.problem;
  p.transa = p.transa == Trans::none ? adjoint_in(p.type) : Trans::none;
}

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

constexpr Operation rank_update(std::string_view name, TypeSet types, std::string_view a_label,
                                std::string_view c_label) {
  return {.name = name,
          .types = types,
          .has_k = true,
          .attributes = rank_update_attributes,
          .operands = {{{"a", a_label}, {}, {"c", c_label, Access::accumulate}}},
          .factors = Operation::Factors::real_alpha_and_beta,
          .shapes = shapes,
          .require_valid = require_valid,
          .transpose = transpose,
          .simplify = only_scale_c,
          .flops = [](const Problem& p) { return ops::gemm.flops(product_of(p)); },
          .traffic = traffic,
          .cases = [](const Problem& p, Check check) { return product_cases(product_of(p), Inputs::one, check); },
          .ragged = ragged,
          .fraction = fraction};
}

Composite by_gemm(std::string_view name, Op op) {
  const auto with_a_twice = [](const Operands& x) { return Operands{x.a, x.a, x.c, {}, x.alpha, x.beta}; };
  return {name, {op, op->types, {"transa", "uplo"}}, {{"product", product_of, with_a_twice}}};
}

}  // namespace

constexpr Operation ops::syrk = rank_update("syrk", real_types, "syrk: A", "syrk: C");
constexpr Operation ops::herk = rank_update("herk", complex_types, "herk: A", "herk: C");

const Variant& syrk_by_gemm() {
  static const Composite variant = by_gemm("syrk_by_gemm", ops::syrk);
  return variant;
}

const Variant& herk_by_gemm() {
  static const Composite variant = by_gemm("herk_by_gemm", ops::herk);
  return variant;
}

}  // namespace tilefit
