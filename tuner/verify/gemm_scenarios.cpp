#include <cmath>

#include "kernels/gemm/gemm.hpp"
#include "tuner/verify/scenario.hpp"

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

  Buffer upload(const Layout& layout, bool along_k, Device& device, Queue& queue) const {
    return generate<T>(layout, device, queue, [&](T* column, Size j, Size matrix) {
      if (!along_k) return spread(column, &table[j * period], 1, 0, layout.rows, matrix);
      const T* line = &table[(j + matrix) % period];
      const float sign = signs(j, matrix);
      for (Size p = 0; p < layout.rows; ++p) column[p] = with_sign(line[p * period], sign);
    });
  }
};

template <class T>
Scenario make(const Problem& problem, bool integers, Device& device, Queue& queue) {
  const bool is_syrk = problem.op != Op::gemm;
  const Problem p = is_syrk ? product_of_syrk(problem) : problem;
  Random random(integers ? 3 : 4);
  const Pattern<T> a(p.m, 29, p, integers, random);
  const Pattern<T> b = is_syrk ? a.conjugated_if(true) : Pattern<T>(p.n, 31, p, integers, random);
  std::vector<Wide<T>> sums(a.period * b.period);
  std::vector<Wide<T>> a_line(a.period);
  for (Size k = 0; k < p.k; ++k) {
    for (Size i = 0; i < a.period; ++i) a_line[i] = static_cast<Wide<T>>(a.table[k * a.period + i]);
    for (Size j = 0; j < b.period; ++j) {
      const auto factor = static_cast<Wide<T>>(b.table[k * b.period + j]);
      for (Size i = 0; i < a.period; ++i) sums[j * a.period + i] += a_line[i] * factor;
    }
  }
  const std::vector<T> product(sums.begin(), sums.end());
  const Layouts layouts = layouts_for(p);
  return {.a = a.conjugated_if(p.transa == Trans::conjugate).upload(layouts.a, a_is_along_k(p), device, queue),
          .b = is_syrk
                   ? nullptr
                   : b.conjugated_if(p.transb == Trans::conjugate).upload(layouts.b, b_is_along_k(p), device, queue),
          .expected = generate<T>(layouts.c, device, queue, [&](T* column, Size j, Size matrix) {
            const auto [first, end] = rows_of(p.uplo, p.m, j);
            a.spread(column, &product[(j + matrix) % b.period * a.period], b.signs(j, matrix), first, end, matrix);
            if constexpr (ComplexElement<T>) {
              if (p.uplo != Uplo::full && j < p.m) column[j].imag(0);
            }
          })};
}

}  // namespace

std::vector<Scenario> gemm_scenarios(const Problem& p, bool only_first, Device& device, Queue& queue) {
  return with_element(p.type, [&]<class T>(T) {
    // Partial sums of random signs stay near sqrt(k), and k roundings of them add up to about epsilon k. The bound for
    // the worst case, epsilon k^2, would accept zeros at a large k.
    Scenario reals = make<T>(p, false, device, queue);
    reals.least_scale = std::sqrt(static_cast<double>(p.k * parts_of(p.type) + 4));
    reals.unit = epsilon_of(arithmetic_of(p.type)) * reals.least_scale / 2;
    if (p.math == Math::tf32) reals.unit += 0x1p-11;
    if (arithmetic_of(p.type) != p.type) reals.unit += epsilon_of(p.type) / 2;
    if (only_first) return std::vector{reals};

    Scenario integers = make<T>(p, true, device, queue);
    integers.initial = integers.expected;
    // With so small an alpha, the result is exact also where `expected` is a rounding of the product.
    integers.alpha = -0.125;
    integers.beta = 0.625;
    integers.factor = 0.5;
    return std::vector{reals, integers};
  });
}

}  // namespace tilefit
