// GEMM's cases: known products, with factors and the epilogue.
#include "kernels/check/patterns.hpp"
#include "kernels/gemm/epilogue.hpp"
#include "kernels/gemm/known_product.hpp"

namespace tilefit {
namespace {

Fill c_of(const Problem& p, const Elements& elements) {
  return fill_in(output_type(p), [p, elements]<class T>(T* column, Size j, Size matrix) {
    for (auto [i, end] = rows_of(p.uplo, p.m, j); i < end; ++i) column[i] = element_from<T>(elements(i, j, matrix));
  });
}

// Eighths, which every type but the integers holds exactly. 0 without a bias.
Scalar bias_at(const Problem& p, Size i, Size j, Size matrix) {
  if (bias_of(p) == Bias::none) return 0;
  const Size index = ((bias_of(p) == Bias::row ? i : j) + 3 * matrix) % row_period;
  return Scalar(static_cast<double>(5 * index % 37 - 18),
                is_complex(p.type) ? static_cast<double>(index % 11 - 5) : 0) /
         (is_integer(output_type(p)) ? 1.0 : 8.0);
}

// Eighths too, and within 1. They differ between A and B.
double scale_at(const Problem& p, size_t slot, Size line, Size matrix) {
  if (scales_of(p) == Scales::none) return 1;
  const Size index =
      ((scales_of(p) == Scales::vector ? line : 0) + 5 * matrix + (slot == scale_a_slot ? 1 : 9)) % row_period;
  return static_cast<double>(index % 11 < 7 ? 7 - 3 * index % 7 : 3 * index % 7 - 7) / 8;
}

// An operand that is a row or a column.
Fill vector_of(const Problem& p, size_t slot, const Elements& elements) {
  const Size rows = size_of(ops::gemm.shapes(p)[slot].rows, p);
  return fill_in(operand_type(p, slot), [rows, elements]<class T>(T* column, Size j, Size matrix) {
    for (Size i = 0; i < rows; ++i) column[i] = element_from<T>(elements(i, j, matrix));
  });
}

double activated(Activation activation, double x) {
  if (activation == Activation::relu) return std::max(x, 0.0);
  if (activation == Activation::silu) return x / (1 + std::exp(-x));
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

// An element of C, from alpha times the product and from what is added to that.
Scalar finished(const Problem& p, Scalar product, Scalar addend, Size i, Size j, Size matrix) {
  const Scalar sum = scale_at(p, scale_a_slot, i, matrix) * scale_at(p, scale_b_slot, j, matrix) * product + addend;
  return activation_of(p) == Activation::none ? sum : activated(activation_of(p), sum.real());
}

Fill product_plus(const Problem& p, const KnownProduct& known, double alpha, double times_bias) {
  if (!has_epilogue(p) && alpha == 1) return known.product;
  return known.finished([p, alpha, times_bias](Scalar sum, Size i, Size j, Size matrix) {
    return finished(p, alpha * sum, times_bias * bias_at(p, i, j, matrix), i, j, matrix);
  });
}

// What no order of the sum can avoid: GELU and SiLU are not exact on small integers.
double activation_unit(const Problem& p) {
  return activation_of(p) > Activation::relu ? epsilon_of(output_type(p)) : 0;
}

Case on_reals(const Problem& p, const KnownProduct& known) {
  const Type out = output_type(p);
  if (is_integer(out)) return {{{{known.a}, {known.b}, {.after = product_plus(p, known, 1, 1)}}}};
  // Partial sums of random signs stay near sqrt(k), and k roundings of them add up to about epsilon k. The bound for
  // the worst case, epsilon k^2, would accept zeros at a large k.
  const double scale = std::sqrt(static_cast<double>(p.k * parts_of(p.type) + 4));
  double unit = epsilon_of(arithmetic_of(out)) * (is_integer(p.type) ? 1 : scale / 2);
  if (p.math == Math::tf32) unit += 0x1p-11;
  if (arithmetic_of(out) != out) unit += epsilon_of(out) / 2;
  const double alpha = is_integer(p.type) ? 0x1p-14 : 1;  // So the inputs count as if they lay within 1.
  return {{{{known.a}, {known.b}, {.after = product_plus(p, known, alpha, 1), .least_scale = scale, .unit = unit}}},
          alpha};
}

// C starts as the product less eight times the bias, so that the old and the expected C share their memory. With so
// small an alpha, the result is exact also where that is a rounding of the product.
Case halving_c(const Problem& p, const KnownProduct& known) {
  return {{{{known.a}, {known.b}, {.after = product_plus(p, known, 1, -8), .starts_as_after = true, .factor = 0.5}}},
          -0.125,
          0.625};
}

// With an old C of its own. Split arithmetic leaves a line of huge numbers to another kernel, so it gets one.
Case with_factors(const Problem& p, const KnownProduct& known, Size huge_row, Scalar alpha, Scalar beta) {
  constexpr float huge = 0x1p60;
  const Elements old = [is_pair = is_complex(p.type)](Size i, Size j, Size matrix) {
    return Scalar(static_cast<double>((7 * i + 13 * j + 5 * matrix) % 19 - 9),
                  is_pair ? static_cast<double>((3 * i + 11 * j) % 17 - 8) : 0);
  };
  const Elements result = [=](Size i, Size j, Size matrix) {
    const Scalar product = double{i == huge_row && matrix == 0 ? huge : 1} * known.product_at(i, j, matrix);
    const Scalar value =
        finished(p, alpha * product, beta * old(i, j, matrix) + bias_at(p, i, j, matrix), i, j, matrix);
    return p.uplo != Uplo::full && i == j ? value.real() : value;
  };
  const Fill a = [=](void* column, Size j, Size matrix) {
    known.a(column, j, matrix);
    for (Size i = 0; huge_row >= 0 && matrix == 0 && i < (a_is_along_k(p) ? p.k : p.m); ++i) {
      if ((a_is_along_k(p) ? j : i) == huge_row) static_cast<float*>(column)[i] *= huge;
    }
  };
  const OperandCase c{
      .before = beta != 0.0 ? c_of(p, old) : Fill(), .after = c_of(p, result), .unit = activation_unit(p)};
  return {{{{a}, {known.b}, c}}, alpha, beta};
}

}  // namespace

std::vector<Case> product_cases(const Problem& gemm, Inputs inputs, Check check) {
  std::vector<Case> cases{on_reals(gemm, known_product(gemm, inputs, false))};
  if (check == Check::full_size) {
    const KnownProduct integers = known_product(gemm, inputs, true);
    const bool can_halve = activation_of(gemm) == Activation::none && !is_integer(output_type(gemm));
    cases.push_back(can_halve ? halving_c(gemm, integers) : with_factors(gemm, integers, -1, 2, -3));
  }
  if (check == Check::small) {
    const KnownProduct integers = known_product(gemm, inputs, true);
    const bool has_complex_factors = is_complex(gemm.type) && inputs == Inputs::two;
    const Size huge_row = gemm.type == Type::f32 && gemm.math == Math::split && inputs == Inputs::two ? gemm.m / 2 : -1;
    const Scalar alpha{2, has_complex_factors ? 1.0 : 0};
    for (const double beta : {0, -3}) cases.push_back(with_factors(gemm, integers, huge_row, alpha, beta));
    if (has_complex_factors) cases.push_back(with_factors(gemm, integers, huge_row, alpha, {1, -2}));
  }
  for (Case& known : cases) {
    known.operands[bias_slot].before =
        vector_of(gemm, bias_slot, [gemm](Size i, Size j, Size matrix) { return bias_at(gemm, i, j, matrix); });
    for (const size_t slot : {scale_a_slot, scale_b_slot}) {
      known.operands[slot].before = vector_of(
          gemm, slot, [gemm, slot](Size i, Size j, Size matrix) { return scale_at(gemm, slot, i + j, matrix); });
    }
  }
  return cases;
}

}  // namespace tilefit
