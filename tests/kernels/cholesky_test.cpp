// LAPACK's promises, for every Cholesky variant and a sample of its configs, through the public call.
#include <doctest/doctest.h>

#include <cmath>

#include "base/shared_library.hpp"
#include "dispatch/api/call.hpp"
#include "kernels/check/random.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "tests/support/gemm_case.hpp"

namespace tilefit::test {
namespace {

using Infos = std::vector<std::int32_t>;

struct Form {
  Type type;
  Uplo uplo;  // In column-major terms.
};

// A batch with only the named triangle set, from values for i >= j.
HostMatrix triangle(Form form, Size n, Size ld, Size batch, const Values& values) {
  HostMatrix matrix(form.type, {n, n, ld, ld * n, batch}, 0, 0);
  matrix.for_each(form.uplo, [&](Size i, Size j, Size index) {
    matrix.set(i, j, index, values(std::max(i, j), std::min(i, j), index));
  });
  return matrix;
}

Infos factor(const Rig& rig, const Handle& handle, Form form, HostMatrix& a, bool row_major = false) {
  Infos info(a.layout().batch, -7);
  const Size bytes = std::ssize(info) * 4;
  const Buffer buffer = rig.device().allocate(bytes + 4);
  rig.queue().write(buffer.get(), 4, info.data(), bytes);
  const tilefit_status status = tilefit_potrf(
      handle.get(), public_type(form.type), row_major ? TILEFIT_ROW_MAJOR : TILEFIT_COLUMN_MAJOR,
      (form.uplo == Uplo::lower) != row_major ? TILEFIT_LOWER : TILEFIT_UPPER, a.layout().rows,
      rig.given(a.upload(rig.device(), rig.queue())), rig.given({buffer.get(), 1}), a.layout().batch, nullptr);
  REQUIRE_MESSAGE(status == TILEFIT_SUCCESS, std::string(tilefit_last_error()));
  a.download(rig.queue());
  rig.queue().read(info.data(), buffer.get(), 4, bytes);
  return info;
}

void for_each_kernel(const Rig& rig, Form form, const std::function<void(Form, Handle&)>& test) {
  // Enough for a matrix of the largest order in each of 16 lanes.
  constexpr Size workspace_bytes = Size{80} << 20;
  const Buffer workspace = rig.device().allocate(workspace_bytes);
  Options options = plain_options();
  rig.is_cuda() ? options.cuda_workspace(workspace.get(), workspace_bytes)
                : options.workspace(static_cast<_cl_mem*>(workspace.get()));
  const auto with_poisoned_workspace = [&](Handle& handle) {
    rig.queue().fill(workspace.get(), poison_byte, workspace_bytes);
    test(form, handle);
  };
  rig.for_each_kernel({.op = ops::potrf, .type = form.type, .n = 200, .uplo = form.uplo}, with_poisoned_workspace,
                      std::move(options));
}

// Each form is a subcase, such as "f32 L". A CPU compiles slowly, so its plain run takes one triangle in each type.
void for_each_kernel(const Rig& rig, const std::function<void(Form, Handle&)>& test) {
  const DeviceInfo& device = rig.device().info();
  for (const Form form :
       {Form{Type::f32, Uplo::lower}, {Type::f64, Uplo::upper}, {Type::f32, Uplo::upper}, {Type::f64, Uplo::lower}}) {
    if (needs_f64(form.type) && !device.has_f64) continue;
    if (!is_full_run() && device.kind == DeviceKind::cpu && (form.type == Type::f32) != (form.uplo == Uplo::lower))
      continue;
    SUBCASE(fmt::format("{} {}", name_of(form.type), attributes::uplo.values[static_cast<size_t>(form.uplo)]).c_str())
    for_each_kernel(rig, form, test);
  }
}

// min(i, j), counted from 1. Its factor is all ones.
Values min_matrix(double scale) {
  return [scale](Size, Size j, Size) { return scale * static_cast<double>(j + 1); };
}

TEST_ON_EACH_DEVICE("Cholesky names the first bad pivot and ends") {
  for_each_kernel(rig, [&](Form form, Handle& handle) {
    for (const double bad : {double{NAN}, 0.0, -1.0}) {
      HostMatrix a = triangle(form, 100, 100, 1, [&](Size i, Size j, Size) {
        return i != j ? 0 : i == 69 ? bad : i == 89 ? -1 : 4;
      });
      CHECK(factor(rig, handle, form, a) == Infos{70});
      for (Size i = 0; i < 69; ++i) REQUIRE(a.get(i, i, 0) == 2);
    }
  });
}

TEST_ON_EACH_DEVICE("Cholesky gives each matrix of a batch its own info") {
  for_each_kernel(rig, [&](Form form, Handle& handle) {
    HostMatrix a = triangle(form, 2, 2, 3, [](Size i, Size j, Size index) {
      return index == 1 ? 1 : i != j ? 0 : index == 0 ? 1 : -1;
    });
    CHECK(factor(rig, handle, form, a) == Infos{0, 2, 1});
    a.for_each(form.uplo, [&](Size i, Size j, Size index) {
      if (index == 0) CHECK(a.get(i, j, 0) == (i == j ? 1 : 0));
    });
    HostMatrix empty(form.type, {0, 0, 1, 0, 2});
    CHECK(factor(rig, handle, form, empty) == Infos{0, 0});
  });
}

TEST_ON_EACH_DEVICE("Cholesky keeps the first of several bad pivots far into a matrix and spares its neighbours") {
  for_each_kernel(rig, [&](Form form, Handle& handle) {
    HostMatrix a = triangle(form, 420, 420, 3, [](Size i, Size j, Size index) {
      return static_cast<double>(j + 1) - (index == 1 && i == j && (i == 288 || i == 400) ? 1 : 0);
    });
    CHECK(factor(rig, handle, form, a) == Infos{0, 289, 0});
    Size wrong = 0;
    a.for_each(form.uplo, [&](Size i, Size j, Size index) {
      if ((index != 1 || std::max(i, j) < 288) && a.get(i, j, index) != 1) ++wrong;
    });
    CHECK(wrong == 0);
  });
}

TEST_ON_EACH_DEVICE("Cholesky shows no race on a large batch") {
  for_each_kernel(rig, [&](Form form, Handle& handle) {
    // A CPU runs few work-groups at once, and its full run takes the whole batch in one form.
    const bool is_due = is_full_run() && form.type == Type::f32 && form.uplo == Uplo::lower;
    const Size batch = is_due || rig.device().info().kind != DeviceKind::cpu ? 10240 : 1024;
    const HostMatrix input = triangle(form, 64, 64, batch, min_matrix(4));
    const HostMatrix expected = triangle(form, 64, 64, batch, all(2));
    for (int repeat = 0; repeat < 2; ++repeat) {
      HostMatrix a = input;
      CHECK(factor(rig, handle, form, a) == Infos(batch, 0));
      CHECK(a.compare(expected, 0).value_or("") == "");
    }
  });
}

TEST_ON_EACH_DEVICE("Cholesky touches only the named triangle at any size in both layouts") {
  for_each_kernel(rig, [&](Form form, Handle& handle) {
    for (const Size n : {1, 7, 9, 31, 33, 65, 129, 321, 1051}) {
      INFO("n = ", n);
      HostMatrix a = triangle(form, n, n + 2, 1, min_matrix(1));
      CHECK(factor(rig, handle, form, a, n % 3 == 0) == Infos{0});
      CHECK(a.compare(triangle(form, n, n + 2, 1, all(1)), 0).value_or("") == "");
    }
  });
}

// Q D Q^T, with eigenvalues from 1 down to 1 / condition, and Q a product of random reflections.
Values with_condition(Size n, double condition) {
  std::vector<double> a(n * n);
  for (Size i = 0; i < n; ++i) a[i * n + i] = std::pow(condition, -static_cast<double>(i) / static_cast<double>(n - 1));
  Random random(7);
  std::vector<double> v(n);
  for (Size reflection = 0; reflection < n; ++reflection) {
    double length = 0;
    for (double& x : v) length += std::pow(x = random.real(), 2);
    for (const auto& [across, along] : {std::pair(n, Size{1}), std::pair(Size{1}, n)}) {
      for (Size i = 0; i < n; ++i) {
        double dot = 0;
        for (Size j = 0; j < n; ++j) dot += a[i * across + j * along] * v[j];
        for (Size j = 0; j < n; ++j) a[i * across + j * along] -= 2 * dot / length * v[j];
      }
    }
  }
  return [a, n](Size i, Size j, Size) { return a[i * n + j]; };
}

Values squared_exponential(Size n, double jitter) {
  return [=](Size i, Size j, Size) {
    return std::exp(-std::pow(static_cast<double>(i - j) / static_cast<double>(n - 1) / 0.1, 2) / 2) +
           (i == j ? jitter : 0);
  };
}

// The norm of A - L L^T, in more precision than either has.
long double residual(Form form, const HostMatrix& a, const HostMatrix& factored) {
  const Size n = a.layout().rows;
  std::vector<double> rows(n * n);
  factored.for_each(form.uplo,
                    [&](Size i, Size j, Size) { rows[std::max(i, j) * n + std::min(i, j)] = factored.get(i, j, 0); });
  long double sum = 0;
  a.for_each(form.uplo, [&](Size i, Size j, Size) {
    long double product = 0;
    for (Size p = 0; p <= std::min(i, j); ++p) product += static_cast<long double>(rows[i * n + p]) * rows[j * n + p];
    const long double difference = a.get(i, j, 0) - product;
    sum += (i == j ? 1 : 2) * difference * difference;
  });
  return std::sqrt(sum);
}

long double lapack_residual(Form form, const HostMatrix& a) {
  const SharedLibrary lapack{"libopenblas.so.0", "liblapack.so.3"};
  HostMatrix factored = a;
  const auto n = static_cast<int>(a.layout().rows);
  int info = -1;
  lapack.find<void(const char*, const int*, void*, const int*, int*, size_t)>(form.type == Type::f32 ? "spotrf_"
                                                                                                     : "dpotrf_")(
      attributes::uplo.values[static_cast<size_t>(form.uplo)].data(), &n, factored.data(), &n, &info, 1);
  REQUIRE(info == 0);
  return residual(form, a, factored);
}

TEST_ON_EACH_DEVICE("Cholesky is as accurate as LAPACK on badly conditioned and badly scaled matrices") {
  const std::array conditioned{with_condition(200, 1e5), with_condition(200, 1e13)};
  std::map<int, long double> references;
  for_each_kernel(rig, [&](Form form, Handle& handle) {
    const Values& hard = conditioned[form.type == Type::f32 ? 0 : 1];
    const auto scaled = [&](double scale) {
      return [&hard, scale](Size i, Size j, Size) { return scale * hard(i, j, 0); };
    };
    const double jitter = form.type == Type::f32 ? 1e-4 : 1e-12;
    int number = 0;
    for (const auto& [n, values] : std::vector<std::pair<Size, Values>>{{200, hard},
                                                                        {200, scaled(1e-30)},
                                                                        {200, scaled(1e30)},
                                                                        {300, squared_exponential(300, jitter)},
                                                                        {1024, squared_exponential(1024, jitter)}}) {
      ++number;
      INFO("matrix ", number);
      const HostMatrix a = triangle(form, n, n, 1, values);
      long double& reference = references[number];
      if (reference == 0) reference = lapack_residual(form, a);
      HostMatrix ours = a;
      CHECK(factor(rig, handle, form, ours) == Infos{0});
      CHECK(residual(form, a, ours) <= 10 * reference);
    }
  });
}

TEST_ON_EACH_DEVICE("Cholesky of a large matrix does not round each small product at the size of its diagonal") {
  constexpr Size n = 1024;
  Random random(6);
  std::vector<double> noise(n * n);
  for (double& value : noise) value = random.real() / std::sqrt(n);
  const Form form{Type::f32, Uplo::lower};
  const HostMatrix a =
      triangle(form, n, n, 1, [&](Size i, Size j, Size) { return noise[i + j * n] + (i == j ? 3 : 0); });
  const long double reference = lapack_residual(form, a);
  for_each_kernel(rig, form, [&](Form /*the same*/, Handle& handle) {
    HostMatrix ours = a;
    CHECK(factor(rig, handle, form, ours) == Infos{0});
    // These two are made for small orders.
    const std::string kernel = handle.query(TILEFIT_QUERY_KERNEL);
    if (kernel != "cholesky_team" && kernel != "cholesky_lanes") CHECK(residual(form, a, ours) <= 2.5 * reference);
  });
}

}  // namespace
}  // namespace tilefit::test
