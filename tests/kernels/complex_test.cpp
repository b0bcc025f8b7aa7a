// The complex types: each kernel on the known answers and on the tuner's scenarios, and the public calls on values that
// were worked out by hand.
#include <doctest/doctest.h>

#include "base/text.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/solve/solve.hpp"
#include "tests/support/rig.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

constexpr std::array all_transposes{Trans::none, Trans::transpose, Trans::conjugate};

class Checker {
 public:
  explicit Checker(const Rig& rig)
      : rig_(rig), compiler_(rig.device(), BinaryCache(environment("TILEFIT_TEST_CACHE"))) {}

  // Each variant that runs the problem, with its first suggestion. Those for GPUs compile slowly on a CPU, so its
  // plain run takes them through every sixth problem in c32.
  void check(Problem p, std::optional<Size> workspace_limit = {}) {
    p.align = packed_align(p);
    const Setting setting{p, rig_.device().info()};
    BuildContext context{compiler_};
    context.workspace_limit = workspace_limit.value_or(context.workspace_limit);
    Fixture fixture(p, Check::full_size, compiler_, rig_.queue());
    const bool takes_all = (p.type == Type::c32 && problems_++ % 6 == 0) || is_full_run() || !setting.on_cpu();
    int variants = 0;
    for (const Variant* variant : built_in_variants()) {
      if (variant->op() != p.op || variant->suggestions(setting).empty()) continue;
      ++variants;
      if (!takes_all && !is_contender(*variant, built_in_variants(), setting)) continue;
      INFO(describe(p), " with ", std::string(variant->name()));
      const Choice choice = with_children(*variant, variant->suggestions(setting).front(), p,
                                          first_defaults(built_in_variants(), setting.device));
      const std::unique_ptr<Plan> plan = build_plan(choice, p, context);
      CHECK(check_known_answers(*plan, p, rig_.device(), rig_.queue()).value_or("") == "");
      const Buffer workspace = rig_.device().allocate(plan->workspace_bytes());
      const auto call = [&](const Operands& x) { plan->enqueue(rig_.queue(), x.with(workspace.get())); };
      CHECK(fixture.verify(call).value_or("") == "");
    }
    CHECK(variants >= (p.op == ops::gemm ? 4 : p.op == ops::herk || p.op == ops::posv ? 1 : 2));
  }

 private:
  const Rig& rig_;
  Compiler compiler_;
  int problems_ = 0;
};

Type complex_type() { return each_of({{Type::c32}, {Type::c64}}).type; }

TEST_ON_EACH_DEVICE("complex GEMM takes each transpose and triangle and works within a small workspace") {
  const Type type = complex_type();
  Checker checker(rig);
  for (const Trans a : all_transposes) {
    for (const Trans b : all_transposes) checker.check({ops::gemm, type, Math::native, 37, 21, 19, 2, a, b});
  }
  for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
    for (const auto& [m, n] : {std::pair(131, 67), {67, 131}})
      checker.check({ops::gemm, type, Math::native, m, n, 9, 2, Trans::none, Trans::conjugate, uplo});
  }
  checker.check({ops::gemm, type, Math::native, 141, 75, 601, 1, Trans::conjugate, Trans::transpose}, 2 << 20);
}

TEST_ON_EACH_DEVICE("complex Cholesky and herk and the solves are right in each form") {
  const Type type = complex_type();
  Checker checker(rig);
  for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
    checker.check({.op = ops::potrf, .type = type, .n = 301, .batch = 2, .uplo = uplo});
    for (const Trans trans : {Trans::none, Trans::conjugate})
      checker.check({.op = ops::herk, .type = type, .n = 71, .k = 13, .transa = trans, .uplo = uplo});
    for (const Side side : {Side::left, Side::right}) {
      checker.check({.op = ops::posv, .type = type, .n = 71, .k = 19, .uplo = uplo, .side = side});
      for (const Trans trans : all_transposes)
        checker.check({.op = ops::trsm, .type = type, .m = 71, .n = 43, .transa = trans, .uplo = uplo, .side = side});
    }
  }
}

TEST_CASE("the C++ layer multiplies and solves complex matrices in both layouts") {
  using Z = std::complex<double>;
  using Four = std::array<Z, 4>;
  using namespace std::complex_literals;
  Handle handle = Handle::on_host_memory(environment("TILEFIT_TEST_DEVICE"), plain_options());
  for (const bool by_rows : {false, true}) {
    // Values are written by rows.
    const auto stored = [&](Four x) { return by_rows ? x : Four{x[0], x[2], x[1], x[3]}; };
    const auto view = [&](Four& x) { return by_rows ? row_major(x.data(), 2, 2) : column_major(x.data(), 2, 2); };
    Four factor = stored({2, 0, 1.0 + 1i, 1});
    Four a{};
    handle.gemm(1i, view(factor), view(factor).adjoint(), 0, view(a));
    CHECK((a == stored({4i, 2.0 + 2i, -2.0 + 2i, 3i})));

    a = stored({9i, 7, 0, 9i});
    handle.herk(TILEFIT_LOWER, 1, view(factor), 1, view(a));
    CHECK((a == stored({4, 7, 2.0 + 2i, 3})));

    Four b = stored({6.0 + 2i, 4, 2.0 + 5i, 2.0 + 2i});
    std::int32_t info = -1;
    a[0] += 1e30i;
    handle.posv(TILEFIT_LOWER, view(a), view(b), column_major(&info, 1, 1));
    CHECK(info == 0);
    CHECK((a == stored({2, 7, 1.0 + 1i, 1})));
    CHECK((b == stored({1, 1, 1i, 0})));
    CHECK_THROWS_WITH(handle.potrs<Z>(TILEFIT_LOWER, view(a).transposed(), view(b)),
                      "a complex A must lie in the layout of B");
    CHECK_THROWS_WITH(handle.herk(TILEFIT_LOWER, 1, view(factor).transposed(), 0, view(a)),
                      "herk: trans is TILEFIT_TRANS; give TILEFIT_CONJ_TRANS");
    CHECK_THROWS_WITH(handle.syrk(TILEFIT_LOWER, 1, view(factor), 0, view(a)),
                      "there is no syrk in c64; use f32 or f64");
  }
}

}  // namespace
}  // namespace tilefit::test
