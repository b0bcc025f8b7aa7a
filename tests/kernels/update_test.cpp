// Updates and downdates of a factor.
#include "kernels/update/update.hpp"

#include <doctest/doctest.h>

#include <numeric>

#include "apps/input/workload.hpp"
#include "kernels/check/host_matrix.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/check/random.hpp"
#include "kernels/core/layout.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

using Complex = std::complex<double>;

// A lower factor and its vectors, which are handed over in any of the forms that a call takes.
struct Filter {
  Size n;
  Size k;
  std::vector<Complex> factor = std::vector<Complex>(n * n);
  std::vector<Complex> vectors = std::vector<Complex>(n * k + 1);

  std::int32_t update(const Handle& handle, int sign, bool is_upper = false, bool is_row_major = false) {
    const auto place = [&](Size i, Size j) { return is_upper != is_row_major ? i * n + j : i + j * n; };
    const auto stored = [&](Complex value) { return is_upper ? std::conj(value) : value; };
    std::vector<Complex> a(n * n + 1, -7);
    std::vector<Complex> v = vectors;
    for (Size j = 0; j < n; ++j) {
      for (Size i = j; i < n; ++i) a[place(i, j)] = stored(factor[i + j * n]);
      for (Size r = 0; is_row_major && r < k; ++r) v[j * k + r] = vectors[j + r * n];
    }
    Descriptor descriptor("potrf_update");
    descriptor.set("type", "c64").set("n", n).set("k", k).set("sign", sign > 0 ? "1" : "-1");
    descriptor.set("uplo", is_upper ? "U" : "L").set("layout", is_row_major ? "row_major" : "column_major");
    std::int32_t info = -1;
    const std::vector<Complex> given = v;
    ExecutionPlan(handle, descriptor).execute({{"a", a.data()}, {"v", v.data()}, {"info", &info}});
    for (Size j = 0; j < n; ++j) {
      for (Size i = j; i < n; ++i) factor[i + j * n] = stored(std::exchange(a[place(i, j)], -7));
    }
    CHECK(std::ranges::count(a, Complex(-7)) == std::ssize(a));
    CHECK((v == given));
    return info;
  }

  // L L^H, plus so many times V V^H.
  std::vector<Complex> product(double times) const {
    std::vector<Complex> sums(n * n);
    for (Size s = 0; s < n * n; ++s) {
      for (Size p = 0; p < n; ++p) sums[s] += factor[s % n + p * n] * std::conj(factor[s / n + p * n]);
      for (Size r = 0; r < k; ++r) sums[s] += times * vectors[s % n + r * n] * std::conj(vectors[s / n + r * n]);
    }
    return sums;
  }
};

double relative_distance(const std::vector<Complex>& found, const std::vector<Complex>& expected) {
  double difference = 0;
  double size = 1e-300;
  for (size_t i = 0; i < found.size(); ++i) {
    difference += std::norm(found[i] - expected[i]);
    size += std::norm(expected[i]);
  }
  return std::sqrt(difference / size);
}

// Its diagonal falls from 1 to `last`.
Filter random_filter(Size n, Size k, double last) {
  Random random(3);
  Filter filter{n, k};
  for (Size j = 0; j < n; ++j) {
    const double diagonal = std::pow(last, static_cast<double>(j) / static_cast<double>(n));
    for (Size i = j; i < n; ++i)
      filter.factor[i + j * n] = i == j ? diagonal : diagonal * Complex(random.real(), random.real()) / 8.0;
  }
  for (Complex& value : filter.vectors) value = {random.real(), random.real()};
  return filter;
}

TEST_ON_EACH_DEVICE("a downdate undoes an update in each triangle and layout") {
  const Handle handle = Handle::on_host_memory(rig.device().info().id, plain_options());
  for (const auto& sizes : {std::pair(0, 2), {1, 1}, {9, 0}, {64, 1}, {70, 19}}) {
    for (int form = 0; form < 4; ++form) {
      INFO(sizes.first, " x ", sizes.second, " form ", form);
      Filter filter = random_filter(sizes.first, sizes.second, 1);
      const std::vector<Complex> before = filter.factor;
      const std::vector<Complex> expected = filter.product(1);
      CHECK(filter.update(handle, 1, (form & 1) != 0, (form & 2) != 0) == 0);
      CHECK(relative_distance(filter.product(0), expected) < 3e-15);
      CHECK(filter.update(handle, -1, (form & 1) != 0, (form & 2) != 0) == 0);
      CHECK(relative_distance(filter.factor, before) < 1e-12);
    }
  }
}

TEST_ON_EACH_DEVICE("an update is accurate on a factor that is nearly singular or zero") {
  const Handle handle = Handle::on_host_memory(rig.device().info().id, plain_options());
  for (const bool is_zero : {false, true}) {
    Filter filter = random_filter(70, 3, 1e-14);
    if (is_zero) std::ranges::fill(filter.factor, 0);
    const std::vector<Complex> expected = filter.product(1);
    CHECK(filter.update(handle, 1) == 0);
    CHECK(relative_distance(filter.product(0), expected) < 3e-15);
  }
}

TEST_ON_EACH_DEVICE("a downdate names the first bad pivot although an earlier vector fails at a later one") {
  Filter filter{70, 20};
  for (Size j = 0; j < 70; ++j) filter.factor[j * 71] = 2;
  filter.vectors[68] = 3;
  filter.vectors[5 + 19 * 70] = 2;
  CHECK(filter.update(Handle::on_host_memory(rig.device().info().id, plain_options()), -1) == 6);
}

TEST_ON_EACH_DEVICE("every variant of the update gives known factors and the safe one also in a small workspace") {
  Compiler compiler(rig.device(), BinaryCache());
  const Type type = each_of({{Type::f32}, {Type::c64}}).type;
  for (int form = 0; form < 4; ++form) {
    Problem p{.op = ops::potrf_update, .type = type, .n = 141, .k = 5, .batch = 3, .own = {form % 2 == 1}};
    p.uplo = form < 2 ? Uplo::lower : Uplo::upper;
    p.transa = form % 3 == 0 ? Trans::none : adjoint_in(type);
    p.align = packed_align(p);
    INFO(describe(p));
    for_each_sample({p, rig.device().info()}, is_full_run() ? 2 : 0, [&](const Choice& choice) {
      // It compiles slowly on a CPU.
      if (choice.variant == &update_pipeline() && is_complex(type) && !is_full_run() &&
          !rig.device().info().has_device_ordering)
        return;
      for (const Size limit : {Size{1} << 20, Size{900} * bytes_of(type)}) {
        if (choice.variant == &update_pipeline() && limit < 1 << 20) {
          CHECK_THROWS_AS(build_plan(choice, p, {compiler, limit}), Error);
          continue;
        }
        const std::unique_ptr<Plan> plan = build_plan(choice, p, {compiler, limit});
        CHECK(check_known_answers(*plan, p, rig.device(), rig.queue()).value_or("") == "");
      }
    });
  }
}

TEST_ON_EACH_DEVICE("every variant of the update starts from zeros") {
  constexpr Size n = 70;
  const Problem p{.op = ops::potrf_update, .n = n, .k = 1, .uplo = Uplo::lower, .align = 4};
  Compiler compiler(rig.device(), BinaryCache());
  std::vector<float> expected(n * n);
  std::iota(expected.begin(), expected.begin() + n, 1);
  const std::array buffers{rig.device().allocate(n * 4), rig.device().allocate(n * n * 4), rig.device().allocate(4)};
  rig.queue().write(buffers[0].get(), 0, expected.data(), n * 4);
  for_each_sample({p, rig.device().info()}, 0, [&](const Choice& choice) {
    std::vector<float> factor(n * n);
    rig.queue().write(buffers[1].get(), 0, factor.data(), n * n * 4);
    run_once(*build_plan(choice, p, {compiler}),
             {{buffers[0].get(), 0, n}, {}, {buffers[1].get(), 0, n}, {buffers[2].get()}}, rig.device(), rig.queue());
    rig.queue().read(factor.data(), buffers[1].get(), 0, n * n * 4);
    CHECK((factor == expected));
  });
}

TEST_ON_EACH_DEVICE("the roundings of thousands of rotations do not drift one way") {
  const Problem p{.op = ops::potrf_update, .n = 4096, .k = 1, .uplo = Uplo::lower, .own = {1}};
  ONLY_IN_THE_FULL_RUN();
  Compiler compiler(rig.device(), BinaryCache());
  for_each_sample({p, rig.device().info()}, 0, [&](const Choice& choice) {
    CHECK(check_known_answers(*build_plan(choice, p, {compiler}), p, rig.device(), rig.queue()).value_or("") == "");
  });
}

TEST_CASE("a workload names a downdate by its sign") {
  const User user;
  const Workload workload =
      read_workload(user.write("calls.csv", "op,n,k,sign\npotrf_update,8,4,-1\npotrf_update,8,4,1\n"));
  CHECK(is_downdate(workload.at(0).problem));
  CHECK_FALSE(is_downdate(workload.at(1).problem));
}

}  // namespace
}  // namespace tilefit::test
