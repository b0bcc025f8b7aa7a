// TILEFIT_RECORD, in processes of their own.
#include <doctest/doctest.h>

#include <locale>

#include "apps/input/workload.hpp"
#include "base/text.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "tests/support/gemm_case.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

TEST_CASE("recorded calls" * doctest::skip()) {
  struct Grouping : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  std::locale::global(std::locale(std::locale::classic(), new Grouping));
  Handle handle = Handle::on_host_memory();
  for (int i = 0; i < 101; ++i) check_gemm(nullptr, handle, {.m = 12, .n = 33, .k = 1005, .transa = true});
  float one = 1;
  CHECK(handle.potrf(TILEFIT_UPPER, column_major(&one, 1, 1)) == 0);
  if (environment("WITHOUT_CLEAN_UP") == "1") std::exit(0);
}

TEST_CASE("several processes record their calls into one workload file") {
  const User user;
  const Words variables =
      user.variables({"TILEFIT_RECORD=" + user.path("calls.csv").string(), "TILEFIT_LOG=1", "TILEFIT_CACHE=/dev/null"});
  Words careless = variables;
  careless.emplace_back("WITHOUT_CLEAN_UP=1");
  const Words command{built("tilefit-tests"), "--no-skip", "--test-case=recorded calls"};
  Running first(command, careless);
  Running second(command, careless);
  const Finished third = run_test_alone("recorded calls", variables);
  CHECK(first.wait().status == 0);
  CHECK(second.wait().status == 0);
  CHECK(third.status == 0);
  CHECK(split(trim(third.err), '\n').size() == 2);
  CHECK(third.err.starts_with("tilefit: op=gemm type=f32 m=12 n=33 k=1005 "));
  const Workload expected{{{.m = 12, .n = 33, .k = 1005, .transa = Trans::transpose, .align = 4}, 303},
                          {{.op = ops::potrf, .n = 1, .uplo = Uplo::upper, .align = 4}, 3}};
  CHECK((read_workload(user.path("calls.csv")) == expected));
}

TEST_CASE("recording leaves a file of another form alone") {
  const User user;
  for (const char* text :
       {"m,n,k\n1,2,3\n", "op,type,m,n,k,batch,transa,transb,uplo,side,diag,math,align,calls,notes\n"}) {
    const Path file = user.write("mine.csv", text);
    CHECK(
        run_test_alone("recorded calls", user.variables({"TILEFIT_RECORD=" + file.string(), "TILEFIT_CACHE=/dev/null"}))
            .status == 0);
    CHECK(read_file(file) == text);
  }
}

}  // namespace
}  // namespace tilefit::test
