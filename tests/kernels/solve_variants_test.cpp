// Every variant of the solves: on known answers in all forms, and against LAPACK on ill-conditioned factors.
#include <doctest/doctest.h>

#include <bit>
#include <numeric>

#include "base/shared_library.hpp"
#include "kernels/check/host_matrix.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/check/random.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/registry.hpp"
#include "kernels/solve/solve.hpp"
#include "tests/support/rig.hpp"

namespace tilefit::test {
namespace {

// Each problem draws other configs, and a CPU compiles them slowly. So there every eighth problem has a sample.
size_t samples_for(const Rig& rig, const Problem& p) {
  const bool is_due = rig.device().info().kind != DeviceKind::cpu || ProblemHash{}(p) / 64 % 8 == 0;
  return is_full_run() && is_due ? 1 : 0;
}

void check_each_variant(const Rig& rig, Compiler& compiler, Problem p) {
  p.align = bytes_of(p.type);
  INFO(describe(p));
  for_each_sample({p, rig.device().info()}, samples_for(rig, p), [&](const Choice& choice) {
    // The factorisations that are made for other devices compile slowly on a CPU, and have their own tests.
    const bool is_due = p.op != Op(ops::potrf) || is_full_run() ||
                        is_contender(*choice.variant, built_in_variants(), {p, rig.device().info()});
    if (!is_due) return;
    INFO(choice.variant->name(), " ", describe_config(choice));
    CHECK(check_known_answers(*build_plan(choice, p, {compiler}), p, rig.device(), rig.queue()).value_or("") == "");
  });
}

TEST_ON_EACH_DEVICE("every trsm variant solves on each side with each triangle and transpose and diagonal") {
  Compiler compiler(rig.device(), BinaryCache());
  const Type type = each_of({{Type::f32}, {Type::f64}}).type;
  for (int form = 0; form < 16; ++form) {
    for (const auto& [order, sides] : {std::pair<Size, Size>(299, 3), {261, 70}}) {
      const bool is_left = (form & 1) != 0;
      check_each_variant(rig, compiler,
                         {.op = ops::trsm,
                          .type = type,
                          .m = is_left ? order : sides,
                          .n = is_left ? sides : order,
                          .batch = 2,
                          .transa = (form & 2) != 0 ? Trans::transpose : Trans::none,
                          .uplo = (form & 4) != 0 ? Uplo::upper : Uplo::lower,
                          .side = is_left ? Side::left : Side::right,
                          .diagonal = (form & 8) != 0 ? Diagonal::unit : Diagonal::stored});
    }
  }
}

TEST_ON_EACH_DEVICE("every solve variant conjugates on each side") {
  Compiler compiler(rig.device(), BinaryCache());
  for (const Side side : {Side::left, Side::right}) {
    for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
      Problem p{.op = ops::potrs, .type = Type::c32, .n = 45, .k = 5, .batch = 3, .uplo = uplo, .side = side};
      check_each_variant(rig, compiler, p);
      check_each_variant(rig, compiler, substitution_in(p, (side == Side::left) == (uplo == Uplo::upper)));
      p.op = ops::posv;
      if (is_full_run()) check_each_variant(rig, compiler, p);
    }
  }
}

// A NaN with all bits set is what a value that has not been handed over yet looks like.
TEST_ON_EACH_DEVICE("a NaN in a side ends the solve and reaches only the later unknowns") {
  constexpr Size n = 200;
  constexpr Size bad = 70;
  const Problem p{.op = ops::trsm, .m = n, .n = 1, .uplo = Uplo::lower, .align = 4};
  Compiler compiler(rig.device(), BinaryCache());
  const std::vector<float> ones(n * n, 1);
  const std::array buffers{rig.device().allocate(n * n * 4), rig.device().allocate(n * 4)};
  rig.queue().write(buffers[0].get(), 0, ones.data(), n * n * 4);
  for_each_sample({p, rig.device().info()}, 0, [&](const Choice& choice) {
    INFO(choice.variant->name());
    std::vector<float> x(n);
    std::iota(x.begin(), x.end(), 1);
    x[bad] = std::bit_cast<float>(~0U);
    rig.queue().write(buffers[1].get(), 0, x.data(), n * 4);
    run_once(*build_plan(choice, p, {compiler}), {{buffers[0].get(), 0, n}, {}, {buffers[1].get(), 0, n}}, rig.device(),
             rig.queue());
    rig.queue().read(x.data(), buffers[1].get(), 0, n * 4);
    CHECK(std::count(x.begin(), x.begin() + bad, 1) == bad);
    CHECK(std::all_of(x.begin() + bad, x.end(), [](float value) { return std::isnan(value); }));
  });
}

TEST_ON_EACH_DEVICE("every variant takes batches of small matrices that fill no whole vectors") {
  Compiler compiler(rig.device(), BinaryCache());
  for (const Size n : {1, 3, 6}) {
    for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
      check_each_variant(rig, compiler, {.op = ops::potrf, .n = n, .batch = 307, .uplo = uplo});
      for (const Op op : {Op(ops::potrs), Op(ops::posv)}) {
        for (const Side side : {Side::left, Side::right})
          check_each_variant(rig, compiler, {.op = op, .n = n, .k = 2, .batch = 307, .uplo = uplo, .side = side});
      }
    }
  }
}

TEST_CASE("the check of a solve refuses multiplying by the inverse of a block") {
  for (const Type type : {Type::f32, Type::f64}) {
    constexpr Size n = 16;
    const Problem p{.op = ops::trsm, .type = type, .m = n, .n = 7, .uplo = Uplo::lower};
    const Case hard = solve_cases(p, Check::full_size).back();
    const BySlot<Layout> layouts = layouts_for(p);
    const auto filled = [&](size_t slot, const Fill& fill) {
      HostMatrix matrix(type, layouts[slot], 0);
      matrix.fill(fill);
      return matrix;
    };
    const HostMatrix a = filled(slot::a, hard.operands[slot::a].before);
    const HostMatrix b = filled(slot::c, hard.operands[slot::c].before);
    const HostMatrix x = filled(slot::c, hard.operands[slot::c].after);
    const auto rounded = [&](double value) { return type == Type::f32 ? static_cast<float>(value) : value; };
    const auto substitute = [&](std::vector<double> side) {
      for (Size j = 0; j < n; ++j) {
        side[j] = rounded(side[j] / a.get(j, j, 0));
        for (Size i = j + 1; i < n; ++i) side[i] = rounded(side[i] - a.get(i, j, 0) * side[j]);
      }
      return side;
    };
    std::vector<double> given(n);
    std::vector<double> expected(n);
    std::vector<double> by_inverse(n);
    for (Size j = 0; j < n; ++j) {
      given[j] = b.get(j, 0, 0);
      expected[j] = x.get(j, 0, 0);
      std::vector<double> unit(n);
      unit[j] = 1;
      const std::vector<double> column = substitute(unit);
      for (Size i = 0; i < n; ++i) by_inverse[i] = rounded(by_inverse[i] + column[i] * given[j]);
    }
    CHECK(hard.operands[slot::c].unit == 0);
    CHECK(substitute(given) == expected);
    CHECK(by_inverse != expected);
  }
}

// A squared-exponential kernel matrix, LAPACK's factor of it, and sides whose solutions are far smaller than the
// condition allows: a solve that is not backward stable shows on those.
template <class T>
class KernelSystem {
 public:
  static constexpr int sides = 3;

  KernelSystem(int n, double scale) : n_(n), matrix_(n * n) {
    for (int s = 0; s < n * n; ++s) {
      const double apart = (s % n - s / n) / (0.1 * (n - 1));  // NOLINT(bugprone-integer-division): a column.
      matrix_[s] = static_cast<T>(scale * (std::exp(-apart * apart / 2) + (apart == 0 ? jitter : 0)));
    }
    factor_ = matrix_;
    int info = -1;
    routine<int*, T*, int*, int*>("potrf")("L", &n_, factor_.data(), &n_, &info);
    REQUIRE(info == 0);
    for (int s = 0; s < n * n; ++s) factor_[s] = s % n >= s / n ? factor_[s] : 0;
  }

  void check(const Rig& rig, Compiler& compiler, Op op, Trans trans) {
    const Problem p{.op = op,
                    .type = sizeof(T) == 4 ? Type::f32 : Type::f64,
                    .m = op->has_m ? n_ : 0,
                    .n = op->has_m ? sides : n_,
                    .k = op->has_k ? sides : 0,
                    .transa = trans,
                    .uplo = Uplo::lower};
    INFO(describe(p));
    Random random(7);
    std::vector<T> solution(n_ * sides);
    for (T& value : solution) value = static_cast<T>(random.real());
    const std::vector<long double> product = times(p, solution);
    const std::vector<T> given(product.begin(), product.end());
    const long double reference = residual(p, given, lapack_solution(p, given));

    const std::vector<T>& a = op == Op(ops::posv) ? matrix_ : factor_;
    const std::array buffers{rig.device().allocate(std::ssize(a) * sizeof(T)),
                             rig.device().allocate(std::ssize(given) * sizeof(T)), rig.device().allocate(4)};
    for_each_sample({p, rig.device().info()}, samples_for(rig, p), [&](const Choice& choice) {
      // The teams' solvers compile slowly on a CPU, and substitute as trsm_team does.
      const bool is_slow =
          op != Op(ops::trsm) && !is_contender(*choice.variant, built_in_variants(), {p, rig.device().info()});
      if (is_slow && n_ > 40 && !is_full_run()) return;
      INFO(choice.variant->name(), " ", describe_config(choice));
      rig.queue().write(buffers[0].get(), 0, a.data(), std::ssize(a) * sizeof(T));
      rig.queue().write(buffers[1].get(), 0, given.data(), std::ssize(given) * sizeof(T));
      run_once(*build_plan(choice, p, {compiler}),
               {{buffers[0].get(), 0, n_}, {}, {buffers[1].get(), 0, n_}, {buffers[2].get()}}, rig.device(),
               rig.queue());
      rig.queue().read(solution.data(), buffers[1].get(), 0, std::ssize(given) * sizeof(T));
      CHECK(residual(p, given, solution) <= 10 * reference);
    });
  }

 private:
  static constexpr double jitter = sizeof(T) == 4 ? 1e-4 : 1e-12;

  template <class... Arguments>
  static auto* routine(const char* name) {
    return SharedLibrary{"liblapack.so.3"}.find<void(const char*, Arguments...)>(
        fmt::format("{}{}_", sizeof(T) == 4 ? 's' : 'd', name).c_str());
  }

  std::vector<T> lapack_solution(const Problem& p, std::vector<T> x) {
    int count = sides;
    int info = -1;
    if (p.op == ops::trsm) {
      routine<const char*, const char*, int*, int*, T*, int*, T*, int*, int*>("trtrs")(
          "L", p.transa == Trans::none ? "N" : "T", "N", &n_, &count, factor_.data(), &n_, x.data(), &n_, &info);
    } else {
      routine<int*, int*, T*, int*, T*, int*, int*>("potrs")("L", &n_, &count, factor_.data(), &n_, x.data(), &n_,
                                                             &info);
    }
    REQUIRE(info == 0);
    return x;
  }

  std::vector<long double> times(const Problem& p, const std::vector<T>& x) const {
    const std::vector<T>& a = p.op == ops::trsm ? factor_ : matrix_;
    std::vector<long double> product(x.size());
    for (int s = 0; s < n_ * sides; ++s) {
      for (int j = 0; j < n_; ++j) {
        const long double coefficient = a[p.transa == Trans::none ? s % n_ + j * n_ : j + s % n_ * n_];
        product[s] += coefficient * x[s / n_ * n_ + j];
      }
    }
    return product;
  }

  // Over the solution's norm. That of the matrix is the same for all.
  long double residual(const Problem& p, const std::vector<T>& given, const std::vector<T>& x) const {
    const std::vector<long double> product = times(p, x);
    long double difference = 0;
    long double size = 0;
    for (size_t i = 0; i < x.size(); ++i) {
      difference += (product[i] - given[i]) * (product[i] - given[i]);
      size += static_cast<long double>(x[i]) * x[i];
    }
    return std::sqrt(difference / size);
  }

  int n_;
  std::vector<T> matrix_;
  std::vector<T> factor_;
};

TEST_ON_EACH_DEVICE("every solve variant is as accurate as LAPACK on ill-conditioned and badly scaled matrices") {
  Compiler compiler(rig.device(), BinaryCache());
  const auto check_in = [&]<class T>(T /*element*/) {
    for (const auto& [n, scale] : {std::pair(40, 1.0), {200, 1e-30}, {200, 1e30}, {1024, 1.0}}) {
      KernelSystem<T> system(n, scale);
      for (const Trans trans : {Trans::none, Trans::transpose}) system.check(rig, compiler, ops::trsm, trans);
      for (const Op op : {Op(ops::potrs), Op(ops::posv)}) system.check(rig, compiler, op, Trans::none);
    }
  };
  each_of({{Type::f32}, {Type::f64}}).type == Type::f32 ? check_in(0.0F) : check_in(0.0);
}

}  // namespace
}  // namespace tilefit::test
