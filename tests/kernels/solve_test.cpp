// syrk, trsm, potrs, posv and the log-determinant, through the public calls.
#include <doctest/doctest.h>

#include <cmath>

#include "kernels/check/known_answers.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/solve/solve.hpp"
#include "tests/support/gemm_case.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

// A batch on the host in either layout, with NaN wherever it has no value.
class Dense {
 public:
  Dense(Size rows, Size columns, bool is_row_major, const Values& values, Size batch = 2)
      : rows_(rows),
        columns_(columns),
        batch_(batch),
        is_row_major_(is_row_major),
        ld_((is_row_major ? columns : rows) + 1),
        stride_(ld_ * (is_row_major ? rows : columns) + 3),
        data_(stride_ * batch, NAN) {
    for_each([&](Size i, Size j, Size matrix) { data_[index(i, j, matrix)] = values(i, j, matrix); });
  }

  MatrixView<double> view() {
    return (is_row_major_ ? row_major(data_.data(), rows_, columns_, ld_)
                          : column_major(data_.data(), rows_, columns_, ld_))
        .batched(batch_, stride_);
  }

  // The largest difference; infinite unless NaN stands exactly where `values` has it, and in the gaps.
  double distance_to(const Values& values) const {
    const Dense expected(rows_, columns_, is_row_major_, values, batch_);
    double worst = 0;
    for (size_t i = 0; i < data_.size(); ++i) {
      if (std::isnan(data_[i]) != std::isnan(expected.data_[i])) return INFINITY;
      if (!std::isnan(data_[i])) worst = std::max(worst, std::abs(data_[i] - expected.data_[i]));
    }
    return worst;
  }

 private:
  Size index(Size i, Size j, Size matrix) const {
    return matrix * stride_ + (is_row_major_ ? i * ld_ + j : i + j * ld_);
  }
  void for_each(const std::function<void(Size, Size, Size)>& visit) const {
    for (Size s = 0; s < rows_ * columns_ * batch_; ++s) visit(s % rows_, s / rows_ % columns_, s / rows_ / columns_);
  }

  Size rows_;
  Size columns_;
  Size batch_;
  bool is_row_major_;
  Size ld_;
  Size stride_;
  std::vector<double> data_;
};

Values turned(const Values& values) {
  return [=](Size i, Size j, Size matrix) { return values(j, i, matrix); };
}

Values product(const Values& a, const Values& b, Size depth, double alpha = 1) {
  return [=](Size i, Size j, Size matrix) {
    double sum = 0;
    for (Size p = 0; p < depth; ++p) sum += a(i, p, matrix) * b(p, j, matrix);
    return alpha * sum;
  };
}

Values triangle_of(const Values& values, tilefit_uplo uplo, bool with_diagonal = true) {
  return [=](Size i, Size j, Size matrix) {
    return (i == j ? with_diagonal : (i > j) == (uplo == TILEFIT_LOWER)) ? values(i, j, matrix) : NAN;
  };
}

Values lower_factor(double diagonal) {
  return [=, values = small_integers(1)](Size i, Size j, Size matrix) {
    return i < j ? 0 : i == j ? diagonal : values(i, j, matrix) / 64;
  };
}

Handle host_handle(const Rig& rig) { return Handle::on_host_memory(rig.device().info().id, plain_options()); }
tilefit_uplo uplo_of(int bit) { return bit != 0 ? TILEFIT_UPPER : TILEFIT_LOWER; }

TEST_ON_EACH_DEVICE("trsm solves on either side with each triangle and diagonal in any layouts") {
  Handle handle = host_handle(rig);
  constexpr Size order = 71;
  const Values x = small_integers(2);
  for (int form = 0; form < 32; ++form) {
    INFO("form ", form);
    const bool left = (form & 1) != 0;
    const bool unit = (form & 2) != 0;
    const tilefit_uplo uplo = uplo_of(form & 4);
    const Values a_values = uplo == TILEFIT_LOWER ? lower_factor(unit ? 1 : 2) : turned(lower_factor(unit ? 1 : 2));
    Dense a(order, order, (form & 8) != 0, triangle_of(a_values, uplo, !unit));
    Dense b(left ? order : 5, left ? 5 : order, (form & 16) != 0,
            left ? product(a_values, x, order, 0.5) : product(x, a_values, order, 0.5));
    handle.trsm(left ? TILEFIT_LEFT : TILEFIT_RIGHT, uplo, unit ? TILEFIT_UNIT : TILEFIT_NON_UNIT, 2, a.view(),
                b.view());
    CHECK(b.distance_to(x) < 1e-13);
  }
  Dense a(9, 9, false, all(NAN));
  Dense b(9, 4, false, all(NAN));
  handle.trsm(TILEFIT_LEFT, TILEFIT_LOWER, TILEFIT_NON_UNIT, 0, a.view(), b.view());
  CHECK(b.distance_to(all(0)) == 0);
}

TEST_ON_EACH_DEVICE("syrk updates one triangle and only scales it where there is nothing to multiply") {
  Handle handle = host_handle(rig);
  const Values values = small_integers(1);
  const Values gram = product(values, turned(values), 23, 2);
  for (int form = 0; form < 8; ++form) {
    INFO("form ", form);
    const tilefit_uplo uplo = uplo_of(form & 1);
    Dense a(37, 23, (form & 2) != 0, values);
    Dense c(37, 37, (form & 4) != 0, triangle_of(all(3), uplo));
    handle.syrk(uplo, 2, a.view(), 0, c.view());
    CHECK(c.distance_to(triangle_of(gram, uplo)) == 0);
    Dense poison(37, 23, false, all(NAN));
    handle.syrk(uplo, 0, poison.view(), 0.5, c.view());
    handle.syrk(uplo, -1, a.view(), 1, c.view());
    CHECK(c.distance_to(triangle_of(all(0), uplo)) == 0);
  }
}

TEST_ON_EACH_DEVICE("posv leaves the solution and a factor that serves potrs and the log-determinant") {
  Handle handle = host_handle(rig);
  constexpr Size n = 70;
  const Values factor = lower_factor(2);
  const Values matrix = product(factor, turned(factor), n);
  const Values x = small_integers(2);
  const Values sides = product(factor, product(turned(factor), x, n), n);
  for (int form = 0; form < 4; ++form) {
    INFO("form ", form);
    const tilefit_uplo uplo = uplo_of(form & 1);
    Dense a(n, n, form >= 2, triangle_of(matrix, uplo));
    Dense b(n, 3, form >= 2, sides);
    std::array<std::int32_t, 2> info{-1, -1};
    handle.posv(uplo, a.view(), b.view(), column_major(info.data(), 2, 1));
    CHECK(info == std::array{0, 0});
    CHECK(a.distance_to(triangle_of(uplo == TILEFIT_LOWER ? factor : turned(factor), uplo)) < 1e-13);
    CHECK(b.distance_to(x) < 1e-13);

    Dense other_layout(n, 3, form < 2, sides);
    handle.potrs(uplo, a.view(), other_layout.view());
    CHECK(other_layout.distance_to(x) < 1e-13);
    std::array<double, 2> logs{};
    handle.logdet(a.view(), column_major(logs.data(), 2, 1));
    for (const double value : logs) CHECK(value == doctest::Approx(2 * n * std::log(2.0)).epsilon(1e-13));
  }
}

TEST_ON_EACH_DEVICE("posv names a bad pivot and solves for that matrix's neighbours") {
  Handle handle = host_handle(rig);
  std::vector<double> a{4, 0, 0, 4, 4, 0, 0, -1, 16, 0, 0, 16};
  std::vector<double> b{4, 8, 1, 1, 16, 32};
  std::vector<std::int32_t> info(3);
  handle.posv(TILEFIT_LOWER, column_major(a.data(), 2, 2).batched(3, 4), column_major(b.data(), 2, 1).batched(3, 2),
              column_major(info.data(), 3, 1));
  CHECK(info == std::vector{0, 2, 0});
  CHECK(std::vector{b[0], b[1], b[4], b[5]} == std::vector{1.0, 2.0, 1.0, 2.0});
  CHECK_THROWS_WITH(handle.potrs(TILEFIT_LOWER, column_major(a.data(), 2, 2), column_major(b.data(), 3, 1)),
                    "potrs: A does not match B");
}

TEST_ON_EACH_DEVICE("each operation around a factor passes the tuner's checks at full and at ragged size") {
  Compiler compiler(rig.device(), BinaryCache());
  constexpr Trans t = Trans::transpose;
  for (const Problem& problem : std::vector<Problem>{
           {.op = ops::syrk, .n = 100, .k = 300, .batch = 2, .transa = t, .uplo = Uplo::upper},
           {.op = ops::trsm, .m = 200, .n = 40, .batch = 2, .transa = t, .uplo = Uplo::lower},
           {.op = ops::trsm, .m = 40, .n = 200, .uplo = Uplo::upper, .side = Side::right, .diagonal = Diagonal::unit},
           {.op = ops::potrs, .n = 200, .k = 40, .uplo = Uplo::upper, .side = Side::right},
           {.op = ops::posv, .n = 200, .k = 40, .batch = 2, .uplo = Uplo::lower},
           {.op = ops::logdet, .n = 500, .batch = 3, .align = 4}}) {
    INFO(describe(problem));
    const Choice choice = default_choices(built_in_variants(), {problem, rig.device().info()}).at(0);
    CHECK(check_on_ragged_sizes(choice, problem, {compiler}, rig.queue()).value_or("") == "");
    const std::unique_ptr<Plan> plan = build_plan(choice, problem, {compiler});
    Fixture fixture(problem, Check::full_size, compiler, rig.queue());
    CHECK(fixture.verify([&](const Operands& x) { run_once(*plan, x, rig.device(), rig.queue()); }).value_or("") == "");
    CHECK(fixture.verify([](const Operands&) {}).has_value());
  }
}

}  // namespace
}  // namespace tilefit::test
