// Products whose results are known.
#include <memory>

#include "kernels/check/patterns.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit {
namespace {

// Outer index i of matrix b holds line (i + b) mod `period` of the table, times its sign.
template <class T>
struct Pattern {
  Size period;
  std::vector<T> table;  // For each k, `period` values.
  Signs signs;

  Pattern(Size outer, Size prime, const Problem& p, bool integers, Random& random)
      : period(std::min(prime, outer + p.batch - 1)), table(period * p.k), signs(random) {
    const auto draw = [&] { return integers ? random.integer(2) : random.real(digits_of(p.type)); };
    for (T& value : table) value = element_from<T>(Scalar{draw(), ComplexElement<T> ? draw() : 0});
  }

  Pattern conjugated_if(bool condition) const {
    Pattern other = *this;
    if constexpr (ComplexElement<T>) {
      for (T& value : other.table) value = condition ? std::conj(value) : value;
    }
    return other;
  }

  // column[i] = scale * line[i's place in the period] * i's sign, for i from `first` to `end`.
  void spread(T* column, const T* line, float scale, Size first, Size end, Size matrix) const {
    for (Size i = first, place = (first + matrix) % period; i < end; ++i, place = place + 1 == period ? 0 : place + 1) {
      column[i] = with_sign(line[place], scale * signs(i, matrix));
    }
  }

  // A column of the operand as it is stored.
  void write(T* column, Size rows, bool along_k, Size j, Size matrix) const {
    if (!along_k) return spread(column, &table[j * period], 1, 0, rows, matrix);
    const T* line = &table[(j + matrix) % period];
    const float sign = signs(j, matrix);
    for (Size p = 0; p < rows; ++p) column[p] = with_sign(line[p * period], sign);
  }
};

using Elements = std::function<Scalar(Size i, Size j, Size matrix)>;

struct KnownProduct {
  Fill a;
  Fill b;
  Fill product;  // Quick, for the largest problems.
  Elements product_at;
};

template <class T>
Fill operand_of(const Pattern<T>& pattern, Size outer, Size k, Trans trans, bool along_k) {
  const auto stored = std::make_shared<const Pattern<T>>(pattern.conjugated_if(trans == Trans::conjugate));
  return [=](void* column, Size j, Size matrix) {
    stored->write(static_cast<T*>(column), along_k ? k : outer, along_k, j, matrix);
  };
}

template <class T>
KnownProduct known_product(const Problem& p, Inputs inputs, bool integers) {
  Random random(integers ? 3 : 4);
  Pattern<T> a(p.m, 29, p, integers, random);
  Pattern<T> b = inputs == Inputs::one ? a.conjugated_if(true) : Pattern<T>(p.n, 31, p, integers, random);

  std::vector<Wide<T>> sums(a.period * b.period);
  std::vector<Wide<T>> a_line(a.period);
  for (Size k = 0; k < p.k; ++k) {
    for (Size i = 0; i < a.period; ++i) a_line[i] = static_cast<Wide<T>>(a.table[k * a.period + i]);
    for (Size j = 0; j < b.period; ++j) {
      const auto factor = static_cast<Wide<T>>(b.table[k * b.period + j]);
      for (Size i = 0; i < a.period; ++i) sums[j * a.period + i] += a_line[i] * factor;
    }
  }

  KnownProduct known{operand_of(a, p.m, p.k, p.transa, a_is_along_k(p)),
                     operand_of(b, p.n, p.k, p.transb, b_is_along_k(p))};
  a.table = b.table = {};
  known.product = [p, a, b, rounded = std::vector<T>(sums.begin(), sums.end())](void* memory, Size j, Size matrix) {
    T* column = static_cast<T*>(memory);
    const auto [first, end] = rows_of(p.uplo, p.m, j);
    a.spread(column, &rounded[(j + matrix) % b.period * a.period], b.signs(j, matrix), first, end, matrix);
    if constexpr (ComplexElement<T>) {
      if (p.uplo != Uplo::full && j < p.m) column[j].imag(0);
    }
  };
  known.product_at = [a, b, sums](Size i, Size j, Size matrix) -> Scalar {
    return sums[(j + matrix) % b.period * a.period + (i + matrix) % a.period] *
           double{a.signs(i, matrix) * b.signs(j, matrix)};
  };
  return known;
}

Fill c_of(const Problem& p, const Elements& elements) {
  return fill_in(p.type, [p, elements]<class T>(T* column, Size j, Size matrix) {
    for (auto [i, end] = rows_of(p.uplo, p.m, j); i < end; ++i) column[i] = element_from<T>(elements(i, j, matrix));
  });
}

// Eighths, which every type holds exactly. 0 without a bias.
Scalar bias_at(const Problem& p, Size i, Size j, Size matrix) {
  if (bias_of(p) == Bias::none) return 0;
  const Size index = (bias_of(p) == Bias::row ? i : j) + 3 * matrix;
  return Scalar(static_cast<double>(5 * index % 37 - 18),
                is_complex(p.type) ? static_cast<double>(index % 11 - 5) : 0) /
         8.0;
}

Fill bias_fill(const Problem& p) {
  return fill_in(p.type, [p]<class T>(T* column, Size j, Size matrix) {
    for (Size i = 0; i < (bias_of(p) == Bias::row ? p.m : 1); ++i)
      column[i] = element_from<T>(bias_at(p, i, j, matrix));
  });
}

Fill product_plus(const Problem& p, const KnownProduct& known, double times_bias) {
  if (bias_of(p) == Bias::none) return known.product;
  return c_of(p, [p, times_bias, product_at = known.product_at](Size i, Size j, Size matrix) {
    const Scalar sum = product_at(i, j, matrix) + times_bias * bias_at(p, i, j, matrix);
    return p.uplo != Uplo::full && i == j ? sum.real() : sum;
  });
}

Case on_reals(const Problem& p, const KnownProduct& known) {
  // Partial sums of random signs stay near sqrt(k), and k roundings of them add up to about epsilon k. The bound for
  // the worst case, epsilon k^2, would accept zeros at a large k.
  const double scale = std::sqrt(static_cast<double>(p.k * parts_of(p.type) + 4));
  double unit = epsilon_of(arithmetic_of(p.type)) * scale / 2;
  if (p.math == Math::tf32) unit += 0x1p-11;
  if (arithmetic_of(p.type) != p.type) unit += epsilon_of(p.type) / 2;
  return {{{{known.a}, {known.b}, {.after = product_plus(p, known, 1), .least_scale = scale, .unit = unit}}}};
}

// C starts as the product less eight times the bias, so that the old and the expected C share their memory. With so
// small an alpha, the result is exact also where that is a rounding of the product.
Case halving_c(const Problem& p, const KnownProduct& known) {
  return {{{{known.a}, {known.b}, {.after = product_plus(p, known, -8), .starts_as_after = true, .factor = 0.5}}},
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
    const Scalar sum = alpha * double{i == huge_row && matrix == 0 ? huge : 1} * known.product_at(i, j, matrix) +
                       beta * old(i, j, matrix) + bias_at(p, i, j, matrix);
    return p.uplo != Uplo::full && i == j ? sum.real() : sum;
  };
  const Fill a = [=](void* column, Size j, Size matrix) {
    known.a(column, j, matrix);
    for (Size i = 0; huge_row >= 0 && matrix == 0 && i < (a_is_along_k(p) ? p.k : p.m); ++i) {
      if ((a_is_along_k(p) ? j : i) == huge_row) static_cast<float*>(column)[i] *= huge;
    }
  };
  return {{{{a}, {known.b}, {beta != 0.0 ? c_of(p, old) : Fill(), c_of(p, result)}}}, alpha, beta};
}

}  // namespace

std::vector<Case> product_cases(const Problem& gemm, Inputs inputs, Check check) {
  const auto make = [&](bool integers) {
    return with_element(gemm.type, [&]<class T>(T) { return known_product<T>(gemm, inputs, integers); });
  };
  std::vector<Case> cases{on_reals(gemm, make(false))};
  if (check == Check::full_size) cases.push_back(halving_c(gemm, make(true)));
  if (check == Check::small) {
    const KnownProduct integers = make(true);
    const bool has_complex_factors = is_complex(gemm.type) && inputs == Inputs::two;
    const Size huge_row = gemm.type == Type::f32 && gemm.math == Math::split && inputs == Inputs::two ? gemm.m / 2 : -1;
    const Scalar alpha{2, has_complex_factors ? 1.0 : 0};
    for (const double beta : {0, -3}) cases.push_back(with_factors(gemm, integers, huge_row, alpha, beta));
    if (has_complex_factors) cases.push_back(with_factors(gemm, integers, huge_row, alpha, {1, -2}));
  }
  for (Case& known : cases) known.operands[bias_slot].before = bias_fill(gemm);
  return cases;
}

}  // namespace tilefit
