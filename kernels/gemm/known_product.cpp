#include "kernels/gemm/known_product.hpp"

#include <memory>

#include "kernels/check/patterns.hpp"

namespace tilefit {
namespace {

// Outer index i of matrix b holds line (i + b) mod `period` of a table, times its sign.
struct Lines {
  Size period;
  Signs signs;

  Size place(Size index, Size matrix) const { return (index + matrix) % period; }

  // column[i] = scale * line[i's place in the period] * i's sign, for i from `first` to `end`.
  template <class T>
  void spread(T* column, const T* line, float scale, Size first, Size end, Size matrix) const {
    for (Size i = first, at = place(first, matrix); i < end; ++i, at = at + 1 == period ? 0 : at + 1) {
      column[i] = with_sign(line[at], scale * signs(i, matrix));
    }
  }
};

// Number is double, or Scalar for complex types.
template <class Number>
struct Pattern : Lines {
  std::vector<Number> table;  // For each k, `period` values. The problem's type holds them exactly.

  Pattern(Size outer, Size prime, const Problem& p, bool small_integers, Random& random)
      : Lines{std::min(prime, outer + p.batch - 1), Signs(random)}, table(period * p.k) {
    const int largest = small_integers ? 2 : is_integer(p.type) ? 127 : 0;
    const auto draw = [&] { return largest > 0 ? random.integer(largest) : random.real(digits_of(p.type)); };
    for (Number& value : table) value = element_from<Number>(Scalar{draw(), ComplexElement<Number> ? draw() : 0});
  }

  Pattern conjugated() && {
    for (Number& value : table) value = element_from<Number>(std::conj(value));
    return std::move(*this);
  }
};

template <class T, class Number>
std::shared_ptr<const std::vector<T>> rounded_to(const std::vector<Number>& values, bool conjugates = false) {
  const auto rounded = std::make_shared<std::vector<T>>(values.size());
  std::ranges::transform(values, rounded->begin(),
                         [=](Scalar value) { return element_from<T>(conjugates ? std::conj(value) : value); });
  return rounded;
}

template <class T>
Fill operand_of(const Lines& lines, std::shared_ptr<const std::vector<T>> table, Size outer, Size k, bool along_k) {
  return [=, table = std::move(table)](void* memory, Size j, Size matrix) {
    T* column = static_cast<T*>(memory);
    if (!along_k) return lines.spread(column, &(*table)[j * lines.period], 1, 0, outer, matrix);
    const T* line = &(*table)[lines.place(j, matrix)];
    const float sign = lines.signs(j, matrix);
    for (Size depth = 0; depth < k; ++depth) column[depth] = with_sign(line[depth * lines.period], sign);
  };
}

template <class T>
void keep_diagonal_real(const Problem& p, T* column, Size j) {
  if constexpr (ComplexElement<T>) {
    if (p.uplo != Uplo::full && j < p.m) column[j].imag(0);
  }
}

template <class T>
Fill product_of(const Problem& p, const Lines& a, const Lines& b, std::shared_ptr<const std::vector<T>> sums) {
  return [p, a, b, sums = std::move(sums)](void* memory, Size j, Size matrix) {
    T* column = static_cast<T*>(memory);
    const auto [first, end] = rows_of(p.uplo, p.m, j);
    a.spread(column, &(*sums)[b.place(j, matrix) * a.period], b.signs(j, matrix), first, end, matrix);
    keep_diagonal_real(p, column, j);
  };
}

// A column has at most two values for each place in the period, one for each sign.
template <class T>
Fill finished_product(const Problem& p, const Lines& a, const Elements& product_at, const Finish& finish) {
  return [=](void* memory, Size j, Size matrix) {
    T* column = static_cast<T*>(memory);
    std::array<std::optional<T>, 2 * row_period> values;
    for (auto [i, end] = rows_of(p.uplo, p.m, j); i < end; ++i) {
      std::optional<T>& value = values[i % row_period * 2 + (a.signs(i, matrix) < 0 ? 1 : 0)];
      if (!value) value = element_from<T>(finish(product_at(i, j, matrix), i, j, matrix));
      column[i] = *value;
    }
    keep_diagonal_real(p, column, j);
  };
}

template <class Number>
KnownProduct known_product_in(const Problem& p, Inputs inputs, bool small_integers) {
  Random random(small_integers ? 3 : 4);
  const Pattern<Number> a(p.m, row_period, p, small_integers, random);
  const Pattern b =
      inputs == Inputs::one ? Pattern(a).conjugated() : Pattern<Number>(p.n, 31, p, small_integers, random);
  std::vector<Number> sums(a.period * b.period);
  for (Size k = 0; k < p.k; ++k) {
    for (Size j = 0; j < b.period; ++j) {
      const Number factor = b.table[k * b.period + j];
      for (Size i = 0; i < a.period; ++i) sums[j * a.period + i] += a.table[k * a.period + i] * factor;
    }
  }

  KnownProduct known;
  with_element(p.type, [&]<class T>(T) {
    known.a = operand_of(a, rounded_to<T>(a.table, p.transa == Trans::conjugate), p.m, p.k, a_is_along_k(p));
    known.b = operand_of(b, rounded_to<T>(b.table, p.transb == Trans::conjugate), p.n, p.k, b_is_along_k(p));
  });
  const Lines& rows = a;
  const Lines& columns = b;
  known.product_at = [rows, columns, sums](Size i, Size j, Size matrix) -> Scalar {
    return sums[columns.place(j, matrix) * rows.period + rows.place(i, matrix)] *
           double{rows.signs(i, matrix) * columns.signs(j, matrix)};
  };
  with_element(output_type(p), [&]<class T>(T) {
    known.product = product_of(p, a, b, rounded_to<T>(sums));
    known.finished = std::bind_front(finished_product<T>, p, rows, known.product_at);
  });
  return known;
}

}  // namespace

KnownProduct known_product(const Problem& gemm, Inputs inputs, bool small_integers) {
  return (is_complex(gemm.type) ? known_product_in<Scalar> : known_product_in<double>)(gemm, inputs, small_integers);
}

}  // namespace tilefit
