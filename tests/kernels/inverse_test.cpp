// The inverses, through plans and through the commands.
#include "kernels/inverse/inverse.hpp"

#include <doctest/doctest.h>

#include "apps/input/workload.hpp"
#include "apps/output/json_output.hpp"
#include "kernels/check/known_answers.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

// A triangle of twos has 1/2 on its inverse's diagonal, and -1/2 beside it. With a unit diagonal, the inverse's
// elements beside it are -2, 2, -2 and so on.
void invert_twos(const Handle& handle, Size n, bool is_lower, bool is_row_major, bool is_unit) {
  INFO(n, " lower ", is_lower, " row-major ", is_row_major, " unit ", is_unit);
  const Size ld = n + 3;
  std::vector<double> a(2 * ld * n + 1, -7);
  std::vector<double> expected = a;
  for (Size line = 0; line < 2 * n; ++line) {
    for (Size within = 0; within < n; ++within) {
      const Size apart = (within - line % n) * (is_lower != is_row_major ? 1 : -1);
      if (apart < (is_unit ? 1 : 0)) continue;
      a[line * ld + within] = 2;
      expected[line * ld + within] = is_unit ? (apart % 2 == 1 ? -2 : 2) : apart == 0 ? 0.5 : apart == 1 ? -0.5 : 0;
    }
  }
  Descriptor descriptor("trtri");
  descriptor.set("type", "f64")
      .set("n", n)
      .set("batch", 2)
      .set("uplo", is_lower ? "L" : "U")
      .set("diag", is_unit ? "U" : "N");
  descriptor.set("layout", is_row_major ? "row_major" : "column_major").operand("a", ld);
  std::array<std::int32_t, 3> info{-1, -1, -1};
  ExecutionPlan(handle, descriptor).execute({{"a", a.data()}, {"info", info.data()}});
  CHECK(a == expected);
  CHECK((info == std::array<std::int32_t, 3>{0, 0, -1}));
}

TEST_ON_EACH_DEVICE("trtri inverts either triangle in both layouts and touches nothing else") {
  const Handle handle = Handle::on_host_memory(rig.device().info().id, plain_options());
  for (const Size n : {0, 1, 32, 33, 100}) {
    for (int form = 0; form < 8; ++form) invert_twos(handle, n, (form & 1) != 0, (form & 2) != 0, (form & 4) != 0);
  }
}

TEST_ON_EACH_DEVICE("every variant of the inverses gives known ones and finds the first zero") {
  Compiler compiler(rig.device(), BinaryCache());
  const Type type = each_of({{Type::f32}, {Type::c64}}).type;
  for (const Op op : {Op(ops::trtri), Op(ops::potri)}) {
    for (const auto& [uplo, n, batch] :
         {std::tuple(Uplo::lower, 140, 2), {Uplo::upper, 140, 2}, {Uplo::lower, 300, 1}, {Uplo::upper, 260, 1}}) {
      const Problem p{.op = op, .type = type, .n = n, .batch = batch, .uplo = uplo};
      INFO(describe(p));
      for_each_sample({p, rig.device().info()}, is_full_run() ? 2 : 0, [&](const Choice& choice) {
        CHECK(check_known_answers(*build_plan(choice, p, {compiler}), p, rig.device(), rig.queue()).value_or("") == "");
      });
    }
  }
}

// A triangle of ones is the factor of min(i, j) + 1, whose inverse has 2 on its diagonal, but 1 at the end, and -1
// beside it.
TEST_ON_EACH_DEVICE("potri inverts from either triangle in both layouts and touches nothing else") {
  const Handle handle = Handle::on_host_memory(rig.device().info().id, plain_options());
  for (const Size n : {0, 1, 33, 100}) {
    for (int form = 0; form < 4; ++form) {
      INFO(n, " form ", form);
      const bool is_lower = (form & 1) != 0;
      const bool is_row_major = (form & 2) != 0;
      const Size ld = n + 3;
      std::vector<double> a(ld * n + 1, -7);
      std::vector<double> expected = a;
      for (Size s = 0; s < n * n; ++s) {
        const Size apart = (s % n - s / n) * (is_lower != is_row_major ? 1 : -1);
        if (apart < 0) continue;
        a[s / n * ld + s % n] = 1;
        expected[s / n * ld + s % n] = s == n * n - 1 ? 1 : apart == 0 ? 2 : apart == 1 ? -1 : 0;
      }
      Descriptor descriptor("potri");
      descriptor.set("type", "f64").set("n", n).set("uplo", is_lower ? "L" : "U");
      descriptor.set("layout", is_row_major ? "row_major" : "column_major").operand("a", ld);
      std::int32_t info = -1;
      ExecutionPlan(handle, descriptor).execute({{"a", a.data()}, {"info", &info}});
      CHECK(a == expected);
      CHECK(info == 0);
    }
  }
}

TEST_CASE("an application that inverts" * doctest::skip()) {
  invert_twos(Handle::on_host_memory("cpu"), 9, false, false, true);
}

TEST_CASE("trtri is recorded and tuned from that file and measured" * doctest::test_suite("alone")) {
  const User user;
  const Path calls = user.path("calls.csv");
  REQUIRE(run_test_alone("an application that inverts", user.variables({"TILEFIT_RECORD=" + calls.string()})).status ==
          0);
  const Workload recorded{
      {{.op = ops::trtri, .type = Type::f64, .n = 9, .batch = 2, .uplo = Uplo::upper, .diagonal = Diagonal::unit}, 1}};
  REQUIRE((read_workload(calls) == recorded));

  CHECK(user.tune_all({"--device", "cpu", "--workload", calls}).at(0)["kernel"] == "trtri_by_trsm");
  const Json row = user.json({"bench", "--device", "cpu", "--workload", calls})["results"].at(0);
  CHECK(row["op"] == "trtri");
  CHECK(row["diag"] == "U");
  CHECK(row["origin"] == "tuned");
  CHECK(row["match"] == "exact");
  CHECK(row["error"] <= row["error_limit"]);
}

}  // namespace
}  // namespace tilefit::test
