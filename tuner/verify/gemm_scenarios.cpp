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
    for (T& value : table)
      value = static_cast<T>(integers ? random.integer(2) : random.real(std::numeric_limits<T>::digits));
  }

  // column[i] = scale * line[i's place in the period] * i's sign, for i from `first` to `end`.
  template <class Value>
  void spread(T* column, const Value* line, float scale, Size first, Size end, Size matrix) const {
    for (Size i = first, place = (first + matrix) % period; i < end; ++i, place = place + 1 == period ? 0 : place + 1) {
      column[i] = static_cast<T>(line[place]) * (scale * signs(i, matrix));
    }
  }

  Buffer upload(const Layout& layout, bool along_k, Device& device, Queue& queue) const {
    return generate<T>(layout, device, queue, [&](T* column, Size j, Size matrix) {
      if (!along_k) return spread(column, &table[j * period], 1, 0, layout.rows, matrix);
      const T* line = &table[(j + matrix) % period];
      const T sign = signs(j, matrix);
      for (Size p = 0; p < layout.rows; ++p) column[p] = line[p * period] * sign;
    });
  }
};

template <class T>
Scenario make(const Problem& p, bool integers, Device& device, Queue& queue) {
  Random random(integers ? 3 : 4);
  const Pattern<T> a(p.m, 29, p, integers, random);
  const Pattern<T> b(p.n, 31, p, integers, random);
  std::vector<double> product(a.period * b.period);
  for (Size k = 0; k < p.k; ++k) {
    for (Size j = 0; j < b.period; ++j) {
      const double factor = b.table[k * b.period + j];
      for (Size i = 0; i < a.period; ++i) product[j * a.period + i] += a.table[k * a.period + i] * factor;
    }
  }
  const Layouts layouts = layouts_for(p);
  return {.a = a.upload(layouts.a, a_is_along_k(p), device, queue),
          .b = b.upload(layouts.b, b_is_along_k(p), device, queue),
          .expected = generate<T>(layouts.c, device, queue, [&](T* column, Size j, Size matrix) {
            const auto [first, end] = rows_of(p.uplo, p.m, j);
            a.spread(column, &product[(j + matrix) % b.period * a.period], b.signs(j, matrix), first, end, matrix);
          })};
}

}  // namespace

std::vector<Scenario> gemm_scenarios(const Problem& p, bool only_first, Device& device, Queue& queue) {
  return with_element(p.type, [&]<class T>(T) {
    // Partial sums of random signs stay near sqrt(k), and k roundings of them add up to about epsilon k. The bound for
    // the worst case, epsilon k^2, would accept zeros at a large k.
    Scenario reals = make<T>(p, false, device, queue);
    reals.least_scale = std::sqrt(static_cast<double>(p.k + 4));
    reals.unit = epsilon_of(p.type) * reals.least_scale / 2 + (p.math == Math::tf32 ? 0x1p-11 : 0);
    if (only_first) return std::vector{reals};

    Scenario integers = make<T>(p, true, device, queue);
    integers.initial = integers.expected;
    integers.alpha = 4;
    integers.beta = -2;
    integers.factor = 2;
    return std::vector{reals, integers};
  });
}

}  // namespace tilefit
