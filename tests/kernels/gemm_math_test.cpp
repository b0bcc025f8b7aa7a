// What the math modes promise of f32 products.
#include <doctest/doctest.h>

#include <cmath>

#include "kernels/check/random.hpp"
#include "tests/support/gemm_case.hpp"

namespace tilefit::test {
namespace {

constexpr Size m = 70;
constexpr Size n = 45;
constexpr Size k = 1000;

// Column-major operands, and what a handle makes of them.
struct Product {
  HostMatrix a{Type::f32, {m, k, m}};
  HostMatrix b{Type::f32, {k, n, k}};
  HostMatrix c{Type::f32, {m, n, m}};

  // `shape` turns a random number of [-1, 1) at an outer index and a depth into the value there.
  explicit Product(const std::function<double(double, Size, Size)>& shape) {
    Random random(7);
    a.for_each(Uplo::full, [&](Size i, Size p, Size) { a.set(i, p, 0, shape(random.real(), i, p)); });
    b.for_each(Uplo::full, [&](Size p, Size j, Size) { b.set(p, j, 0, shape(random.real(), j, p)); });
  }

  void run(const Rig& rig, const Handle& handle) {
    const auto on_device = [&](HostMatrix& matrix) { return rig.given(matrix.upload(rig.device(), rig.queue())); };
    const float one = 1;
    const float zero = 0;
    REQUIRE(tilefit_gemm(handle.get(), TILEFIT_F32, TILEFIT_COLUMN_MAJOR, TILEFIT_NO_TRANS, TILEFIT_NO_TRANS, m, n, k,
                         &one, on_device(a), on_device(b), &zero, on_device(c), 1, nullptr) == TILEFIT_SUCCESS);
    c.download(rig.queue());
  }

  // The largest errors over |A||B|: of the result, and of a plain sum in f32. What is not finite must match.
  std::pair<double, double> errors() const {
    std::pair<double, double> worst;
    c.for_each(Uplo::full, [&](Size i, Size j, Size) {
      double exact = 0;
      double size = 0;
      float plain = 0;
      for (Size p = 0; p < k; ++p) {
        const double term = a.get(i, p, 0) * b.get(p, j, 0);
        exact += term;
        size += std::abs(term);
        plain = static_cast<float>(plain + term);
      }
      const double result = c.get(i, j, 0);
      if (!std::isfinite(exact) || !std::isfinite(result)) {
        REQUIRE((std::isnan(exact) ? std::isnan(result) : result == exact));
      } else if (size > 0) {
        worst = {std::max(worst.first, std::abs(result - exact) / size),
                 std::max(worst.second, std::abs(plain - exact) / size)};
      }
    });
    return worst;
  }
};

std::vector<Product> hard_products() {
  const auto decade = [](Size index) { return std::pow(10.0, static_cast<double>(index % 31) - 15); };
  std::vector<Product> products{
      Product([](double x, Size, Size) { return x; }),
      Product([](double x, Size, Size) { return std::abs(x); }),
      Product([&](double x, Size outer, Size) { return x * decade(outer); }),
      Product([&](double x, Size, Size p) { return x * decade(p); }),
      Product([](double x, Size outer, Size) { return outer == 3 ? 0 : x; }),
  };
  // Lines that cannot be split, among others that can. The tiny value is all that one element of C depends on.
  Product& mixed = products.back();
  mixed.a.set(5, 17, 0, INFINITY);
  mixed.b.set(400, 44, 0, NAN);
  mixed.a.set(69, 999, 0, 1.2345678e-20);
  for (Size p = 0; p < k; ++p) {
    mixed.a.set(20, p, 0, mixed.a.get(20, p, 0) * 1e30);
    mixed.b.set(p, 9, 0, p == 999 ? 1 : 0);
  }
  return products;
}

void check_split(const Rig& rig, const Handle& handle) {
  int index = 0;
  for (Product& product : hard_products()) {
    INFO("product ", index++);
    product.run(rig, handle);
    const auto [ours, plain] = product.errors();
    CHECK(ours <= 2 * plain);
  }
}

TEST_ON_EACH_DEVICE("split arithmetic is as accurate as native on any input") {
  if (rig.device().info().ptx_level >= 80) {
    return rig.for_each_kernel({.math = Math::split, .m = 1024, .n = 1024, .k = k},
                               [&](Handle& handle) { check_split(rig, handle); });
  }
  const Handle handle = rig.handle();
  handle.set_math(TILEFIT_MATH_SPLIT);
  check_split(rig, handle);
}

TEST_ON_EACH_DEVICE("tf32 rounds its inputs on tensor cores and is native without them") {
  // Cutting the lower bits off would give 1.
  const double value = 1 + 0x1.8p-11;
  const auto check = [&](const Handle& handle) {
    Product product([&](double, Size, Size p) { return p == 0 ? value : 0; });
    product.run(rig, handle);
    const double input = handle.explain().kernel.ends_with("mma") ? 1 + 0x1p-10 : value;
    CHECK(product.c.get(m - 1, n - 1, 0) == static_cast<float>(input * input));
  };
  if (rig.device().info().ptx_level >= 80)
    return rig.for_each_kernel({.math = Math::tf32, .m = m, .n = n, .k = k}, check);
  const Handle handle = rig.handle();
  handle.set_math(TILEFIT_MATH_TF32);
  check(handle);
}

}  // namespace
}  // namespace tilefit::test
