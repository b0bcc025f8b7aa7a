// GEMM's bias is added once, by every variant and on every path; and whatever cannot add it is refused.
#include <doctest/doctest.h>

#include <numeric>

#include "apps/input/workload.hpp"
#include "apps/output/json_output.hpp"
#include "base/text.hpp"
#include "dispatch/host/host_handle.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/libraries/libraries.hpp"
#include "kernels/libraries/library_variant.hpp"
#include "tests/support/fake_variant.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/gemm_case.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/winners.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

Problem with_bias(Problem p, const char* bias) {
  ops::gemm.attribute("bias")->parse_into(p, bias);
  p.align = packed_align(p);
  return p;
}

TEST_ON_EACH_DEVICE("every GEMM variant adds a bias once whether or not k is cut") {
  const bool on_cpu = rig.device().info().kind == DeviceKind::cpu;
  std::vector<Precision> precisions{{Type::f32}, {Type::c32}};
  if (!on_cpu || is_full_run()) precisions.insert(precisions.end(), {{Type::f16}, {Type::f64}});
  if (!on_cpu) precisions.insert(precisions.end(), {{Type::bf16}, {Type::f32, Math::tf32}, {Type::f32, Math::split}});
  const auto [type, math] = each_of(precisions);
  Compiler compiler(rig.device(), BinaryCache());
  const Buffer workspace = rig.device().allocate(default_workspace_limit(rig.device().info()));
  for (const Problem& p : {with_bias({ops::gemm, type, math, 264, 136, 600, 2}, "row"),
                           with_bias({ops::gemm, type, math, 37, 21, 3000}, "column"),
                           with_bias({ops::gemm, type, math, 264, 136, 130}, "column"),
                           with_bias({ops::gemm, type, math, 37, 21, 3000}, "row")}) {
    if (on_cpu && !is_full_run() && p.batch == 1 && (p.m == 264) == (bias_of(p) == Bias::column)) continue;
    Fixture fixture(p, Check::full_size, compiler, rig.queue());
    for_each_sample({p, rig.device().info()}, on_cpu ? 0 : 1, [&](const Choice& choice) {
      const std::unique_ptr<Plan> plan = build_plan(choice, p, {compiler});
      CHECK(check_known_answers(*plan, p, rig.device(), rig.queue()).value_or("") == "");
      CHECK(fixture.verify([&](const Operands& x) { plan->enqueue(rig.queue(), x.with(workspace.get())); })
                .value_or("") == "");
    });
  }
}

// Two products of ones, whose C starts as threes. They share a bias that counts from 0.
void check_ones(tilefit_handle handle, Size m, Size n, Size k, bool by_row, bool is_row_major, float alpha,
                float beta) {
  INFO(m, "x", n, "x", k, " by row ", by_row, " row-major ", is_row_major, " alpha ", alpha);
  const std::vector<float> ones(2 * std::max(m, n) * k + 1, 1);
  std::vector<float> bias(by_row ? m : n);
  std::iota(bias.begin(), bias.end(), 0.0F);
  std::vector<float> c(2 * m * n, 3);
  Descriptor descriptor("gemm");
  descriptor.set("m", m)
      .set("n", n)
      .set("k", k)
      .set("batch", 2)
      .set("bias", by_row ? "row" : "column")
      .operand("bias", 0, 0);
  descriptor.set("layout", is_row_major ? "row_major" : "column_major");
  tilefit_plan plan = nullptr;
  detail::check(tilefit_plan_create(handle, descriptor.get(), &plan));
  const std::unique_ptr<tilefit_plan_s, void (*)(tilefit_plan)> owned(plan, tilefit_plan_destroy);
  const std::array<tilefit_binding, 6> bindings{{{"a", ones.data()},
                                                 {"b", ones.data()},
                                                 {"c", c.data()},
                                                 {"bias", bias.data()},
                                                 {"alpha", &alpha},
                                                 {"beta", &beta}}};
  detail::check(tilefit_execute(plan, bindings.data(), 6, nullptr));
  Size wrong = 0;
  for (Size at = 0; at < std::ssize(c); ++at) {
    const Size row = is_row_major ? at / n % m : at % m;
    const Size column = is_row_major ? at % n : at / m % n;
    wrong += c[at] != alpha * static_cast<float>(k) + 3 * beta + bias[by_row ? row : column] ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEST_ON_EACH_DEVICE("a bias follows the layout and survives alpha = 0 and blocks of host memory") {
  Options limited = plain_options();
  HostHandle in_blocks(std::make_unique<ForwardingDevice>(rig.device()), *limited.memory_limit(96 << 10).get());
  const Handle whole = Handle::on_host_memory(rig.device().info().id, plain_options());
  for (int form = 0; form < 4; ++form) {
    const bool by_row = (form & 1) != 0;
    const bool is_row_major = (form & 2) != 0;
    for (tilefit_handle handle : {whole.get(), static_cast<tilefit_handle>(&in_blocks)}) {
      check_ones(handle, 200, 152, 168, by_row, is_row_major, 2, -1);
      check_ones(handle, 16, 24, 4000, by_row, is_row_major, 1, 0);
      check_ones(handle, 200, 152, 168, by_row, is_row_major, 0, 1);
      check_ones(handle, 16, 24, 0, by_row, is_row_major, 1, 1);
    }
  }
}

TEST_CASE("a variant or a library that has not declared the bias refuses it") {
  const Problem plain{.m = 64, .n = 64, .k = 64};
  const Problem biased = with_bias(plain, "row");
  const DeviceInfo device = nvidia_device(90, "opencl");
  const FakeGemm fake("f");
  for (const Choice& choice : {Choice{&fake, {fast}}, Choice{&clblast_variant()}}) {
    CHECK(check_choice(choice, {plain, device}));
    CHECK_FALSE(check_choice(choice, {biased, device}));
  }
  CHECK(fake.suggestions({biased, device}).empty());
  CHECK_FALSE(load_system_lapack()->plans(plain).empty());
  CHECK(load_system_lapack()->plans(biased).empty());
}

TEST_CASE("the bias has one name in keys and flags and columns and JSON and is left out at its default") {
  const Problem biased = with_bias({.m = 8, .n = 8, .k = 8}, "column");
  CHECK(attributes_of(biased) == "transa=N transb=N bias=column align=16");
  CHECK(describe(biased) == "gemm f32 8x8x8 NN bias column");
  CHECK((problem_of(row_of(biased)) == biased));
  CHECK((workload_of(parse_csv("op,m,n,k,bias\ngemm,8,8,8,Column\npotrf,,8,,none\n", "w.csv", "n")).at(0).problem ==
         biased));
  CHECK(workload_of(parse_csv("m,n,k,bias\n8,8,8,FALSE\n8,8,8,0\n8,8,8,\n", "w.csv", "n")).at(0).calls == 3);
  CHECK_THROWS_WITH(workload_of(parse_csv("op,n,bias\npotrf,8,row\n", "w.csv", "n")), "w.csv:2: potrf has no bias row");

  const User user;
  const Json rows = user.json({"explain", "--device", "cpu", "--shape", "4", "--bias", "none,row"})["results"];
  CHECK_FALSE(rows.at(0).contains("bias"));
  CHECK(rows.at(1)["bias"] == "row");
  CHECK(contains(user.tilefit({"explain", "--op", "potrf", "--shape", "4", "--bias", "row"}).err,
                 "--bias is for --op gemm"));
}

TEST_CASE("an application with a bias" * doctest::skip()) {
  const Handle handle = Handle::on_host_memory("cpu");
  for (int round = 0; round < 3; ++round) {
    check_gemm(nullptr, handle, {.m = 4, .n = 4, .k = 4});
    check_ones(handle.get(), 4, 4, 4, true, false, 1, 0);
  }
}

TEST_CASE("a recording gains a column for the bias and keeps its counts") {
  const User user;
  const Path file = user.write("calls.csv", " op,type,m,n,k,batch,transa,transb,uplo,side,diag,math,align,calls\r\n");
  for (const double calls : {3, 6}) {
    CHECK(run_test_alone("an application with a bias", user.variables({"TILEFIT_RECORD=" + file.string()})).status ==
          0);
    const Workload expected{{{.m = 4, .n = 4, .k = 4}, calls},
                            {with_bias({.m = 4, .n = 4, .k = 4, .batch = 2}, "row"), calls}};
    CHECK((read_workload(file) == expected));
    CHECK(read_file(file).value().starts_with(
        " op,type,m,n,k,batch,transa,transb,uplo,side,diag,math,align,calls,bias\r\n"));
  }
}

}  // namespace
}  // namespace tilefit::test
