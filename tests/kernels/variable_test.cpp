// Batches whose matrices have their own sizes: in every variant, and through the public plans.
#include <doctest/doctest.h>

#include <numeric>

#include "apps/input/workload.hpp"
#include "apps/output/json_output.hpp"
#include "base/text.hpp"
#include "dispatch/host/host_handle.hpp"
#include "kernels/check/host_matrix.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/libraries/library_variant.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/small_problems.hpp"
#include "tests/support/winners.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

using Integers = std::vector<std::int32_t>;

Problem variable(Op op, Type type, const Sizes& bounds, Size batch, std::string_view attributes = "") {
  Problem p = with_sizes(usual_problem(op, type), bounds);
  p.batch = batch;
  p.is_variable = true;
  if (!attributes.empty()) set_attributes(p, attributes);
  p.align = packed_align(p);
  return p;
}

// Each variant's default; on a GPU, also its other suggestions and a sample.
void check_each_variant(const Rig& rig, const Problem& p) {
  const DeviceInfo& device = rig.device().info();
  const bool on_cpu = device.kind == DeviceKind::cpu;
  Compiler compiler(rig.device(), BinaryCache());
  Fixture fixture(p, Check::full_size, compiler, rig.queue());
  const auto check = [&](const Choice& choice) {
    const std::unique_ptr<Plan> plan = build_plan(choice, p, {compiler});
    CHECK(check_known_answers(*plan, p, rig.device(), rig.queue()).value_or("") == "");
    CHECK(fixture.verify([&](const Operands& x) { run_once(*plan, x, rig.device(), rig.queue()); }).value_or("") == "");
  };
  for_each_sample({p, device}, on_cpu ? 0 : 1, check);
  for (const Choice& choice : default_choices(built_in_variants(), {p, device})) {
    INFO(describe(p), " ", choice.variant->name(), " ", describe_config(choice));
    if (!on_cpu && choice.variant == leading_variant(built_in_variants(), {p, device})) check(choice);
  }
}

// The plain run on a CPU takes the first `plain`.
void check_forms(const Rig& rig, const std::vector<Problem>& forms, size_t plain) {
  const bool takes_all = is_full_run() || rig.device().info().kind != DeviceKind::cpu;
  for (const Problem& p : std::span(forms).first(takes_all ? forms.size() : plain)) {
    SUBCASE(describe(p).c_str()) check_each_variant(rig, p);
  }
}

TEST_ON_EACH_DEVICE("GEMM takes variable batches in each variant that says so") {
  Problem in_tf32 = variable(ops::gemm, Type::f32, {136, 1300, 72}, 9, "grouped=n");
  in_tf32.math = Math::tf32;
  check_forms(rig,
              {variable(ops::gemm, Type::f32, {72, 40, 52}, 200, "transb=T"),
               variable(ops::gemm, Type::bf16, {264, 1700, 136}, 9, "grouped=n bias=row activation=gelu"),
               variable(ops::gemm, Type::f64, {150, 37, 21}, 9, "grouped=m transa=T bias=column scales=vector"),
               variable(ops::gemm, Type::f32, {40, 36, 700}, 9, "grouped=k bias=row"),
               variable(ops::gemm, Type::f16, {136, 72, 900}, 12, "grouped=k transb=T out_type=f32"),
               variable(ops::gemm, Type::f16, {300, 72, 40}, 12, "grouped=m"),
               variable(ops::gemm, Type::e4m3, {144, 1700, 272}, 9, "grouped=n transa=T scales=vector"),
               variable(ops::gemm, Type::i8, {144, 900, 144}, 30, "grouped=n transa=T"),
               variable(ops::gemm, Type::c64, {33, 20, 19}, 9, "transa=C"), in_tf32},
              3);
}

TEST_ON_EACH_DEVICE("Cholesky and its solvers take variable batches in each variant that says so") {
  check_forms(
      rig,
      {variable(ops::potrf, Type::f32, {0, 96, 0}, 200), variable(ops::potrs, Type::f64, {0, 45, 3}, 50, "uplo=U"),
       variable(ops::posv, Type::f32, {0, 21, 2}, 50, "side=R"),
       variable(ops::potrf, Type::c32, {0, 37, 0}, 40, "uplo=U"), variable(ops::potrf, Type::f64, {0, 300, 0}, 9),
       variable(ops::potrs, Type::c64, {0, 150, 37}, 9), variable(ops::posv, Type::f64, {0, 200, 5}, 9, "uplo=U")},
      3);
}

TEST_CASE("the checks of a variable batch notice a kernel that takes the bounds for the sizes") {
  const Rig rig;
  Compiler compiler(rig.device(), BinaryCache());
  for (const Op op : {Op(ops::gemm), Op(ops::potrf)}) {
    const Problem p = variable(op, Type::f32, {op->has_m ? 12 : 0, 12, op->has_k ? 12 : 0}, 7);
    const Problem whole = with_sizes(p, {p.m, p.n, p.k});
    const Resolver by_default = first_defaults(built_in_variants(), rig.device().info());
    const std::unique_ptr<Plan> right = build_plan(by_default(p), p, {compiler});
    const std::unique_ptr<Plan> wrong = build_plan(by_default(whole), whole, {compiler});
    const auto with_right_info = [&](Queue& queue, const Operands& x) {
      wrong->enqueue(queue, x);
      queue.write(x.info.memory, x.info.offset * 4, Integers(p.batch).data(), p.batch * 4);
    };
    CHECK_FALSE(check_known_answers(*right, p, rig.device(), rig.queue()));
    CHECK(
        contains(check_known_answers(*plan_of(with_right_info, wrong->workspace_bytes()), p, rig.device(), rig.queue())
                     .value_or(""),
                 "element"));
  }
}

// Runs on a handle of each kind for host memory: in place, and through copies.
void on_host_handles(const Rig& rig, const std::function<void(tilefit_handle)>& test) {
  test(Handle::on_host_memory(rig.device().info().id, plain_options()).get());
  Options limited = plain_options();
  HostHandle in_blocks(std::make_unique<ForwardingDevice>(rig.device()), *limited.memory_limit(96 << 10).get());
  test(&in_blocks);
}

void run(tilefit_handle handle, const Descriptor& descriptor, std::initializer_list<tilefit_binding> bindings) {
  tilefit_plan plan = nullptr;
  detail::check(tilefit_plan_create(handle, descriptor.get(), &plan));
  const std::unique_ptr<tilefit_plan_s, void (*)(tilefit_plan)> owned(plan, tilefit_plan_destroy);
  detail::check(tilefit_execute(plan, bindings.begin(), static_cast<int>(bindings.size()), nullptr));
}

// Row-major, as models have it. Token t is (t, 1), and expert e's weights are ((e, 2 e), (1, 0)).
TEST_ON_EACH_DEVICE("each expert takes the next tokens and a bad count is reported and touches nothing") {
  Descriptor layer("gemm");
  layer.set("layout", "row_major").set("batching", "variable").set("grouped", "m");
  layer.set("m", 6).set("n", 2).set("k", 2).set("batch", 4);
  const std::vector<float> tokens{0, 1, 1, 1, 2, 1, 3, 1, 4, 1, 5, 1};
  const std::vector<float> weights{0, 0, 1, 0, 1, 2, 1, 0, 2, 4, 1, 0, 3, 6, 1, 0};
  on_host_handles(rig, [&](tilefit_handle handle) {
    const auto check = [&](const Integers& counts, float alpha, const std::vector<float>& wanted,
                           const Integers& wanted_info) {
      std::vector<float> c(12, -7);
      Integers info(4, 9);
      run(handle, layer,
          {{"a", tokens.data()},
           {"b", weights.data()},
           {"c", c.data()},
           {"sizes_m", counts.data()},
           {"info", info.data()},
           {"alpha", &alpha}});
      CHECK(c == wanted);
      CHECK(info == wanted_info);
    };
    check({1, 0, 3, 2}, 1, {1, 0, 3, 4, 5, 8, 7, 12, 13, 24, 16, 30}, {0, 0, 0, 0});
    check({0, 2, -5, 1}, 1, {1, 0, 2, 2, 7, 12, -7, -7, -7, -7, -7, -7}, {0, 0, -2, 0});
    check({1, INT32_MAX, INT32_MAX, 0}, 1, {1, 0, -7, -7, -7, -7, -7, -7, -7, -7, -7, -7}, {0, -2, -2, 0});
    check({2, 0, 0, 5}, 0, {0, 0, 0, 0, -7, -7, -7, -7, -7, -7, -7, -7}, {0, 0, 0, -2});
  });
}

TEST_ON_EACH_DEVICE("a variable batch without room for any product still reports its sizes") {
  Descriptor layer("gemm");
  layer.set("batching", "variable").set("grouped", "n").set("m", 2).set("n", 0).set("k", 2).set("batch", 2);
  on_host_handles(rig, [&](tilefit_handle handle) {
    Integers info(2, 9);
    run(handle, layer,
        {{"a", std::vector<float>(8).data()}, {"sizes_n", Integers{0, 1}.data()}, {"info", info.data()}});
    CHECK(info == Integers{0, -2});
  });
}

// So many matrices that a small device takes them in several blocks. The lower factor of min(i, j) is all ones.
TEST_ON_EACH_DEVICE("posv factors and solves each matrix at its own order") {
  constexpr Size bound = 8;
  constexpr Size batch = 600;
  Integers orders(batch);
  for (Size matrix = 0; matrix < batch; ++matrix) orders[matrix] = static_cast<int>(matrix % 11 - 1);
  Descriptor solver("posv");
  solver.set("type", "f64").set("batching", "variable").set("n", bound).set("k", 1).set("batch", batch);
  on_host_handles(rig, [&](tilefit_handle handle) {
    std::vector<double> a(bound * bound * batch);
    for (Size e = 0; e < std::ssize(a); ++e) a[e] = static_cast<double>(std::min(e % bound, e / bound % bound) + 1);
    a[5 * bound * bound + 2 * (bound + 1)] = 0;
    a[3 * bound * bound + 2 * (bound + 1)] = 0;  // Beyond its order of 2.
    std::vector<double> b(bound * batch, 1);
    std::vector<double> wanted_a = a;
    std::vector<double> wanted_b = b;
    Integers info(batch, 9);
    Integers wanted_info(batch);
    run(handle, solver, {{"a", a.data()}, {"b", b.data()}, {"sizes_n", orders.data()}, {"info", info.data()}});
    for (Size matrix = 0; matrix < batch; ++matrix) {
      const Size n = orders[matrix];
      wanted_info[matrix] = n < 0 || n > bound ? -2 : matrix == 5 ? 3 : 0;
      for (Size j = 0; j < n && n <= bound; ++j) {
        wanted_b[matrix * bound + j] = j == 0 ? 1 : 0;
        for (Size i = j; i < n; ++i) wanted_a[(matrix * bound + j) * bound + i] = 1;
      }
    }
    CHECK(info == wanted_info);
    const auto is_close = [&](const std::vector<double>& found, const std::vector<double>& wanted) {
      for (Size e = 0; e < std::ssize(found); ++e) {
        if (e * batch / std::ssize(found) != 5 && !(std::abs(found[e] - wanted[e]) < 1e-13)) return false;
      }
      return true;
    };
    CHECK(is_close(a, wanted_a));
    CHECK(is_close(b, wanted_b));
  });
}

TEST_CASE("a variable batch is measured on tokens spread as 1/rank or on orders spread evenly") {
  const Problem experts = variable(ops::gemm, Type::bf16, {4096, 4096, 2048}, 64, "grouped=n");
  const std::vector<Sizes> groups = assumed_sizes(experts);
  CHECK(groups[0] == Sizes{4096, 863, 2048});
  CHECK(groups[1][1] == 432);
  CHECK(std::accumulate(groups.begin(), groups.end(), Size{0}, [](Size sum, Sizes one) { return sum + one[1]; }) ==
        4096);
  CHECK(ops::gemm.flops(experts) == 2.0 * 4096 * 4096 * 2048);
  CHECK(ops::gemm.traffic(experts) == 2.0 * (64 * 4096 * 2048 + 4096 * 2048 + 4096 * 4096));

  std::set<Size> orders;
  for (const Sizes& sizes : assumed_sizes(variable(ops::potrf, Type::f32, {0, 96, 0}, 10000))) orders.insert(sizes[1]);
  CHECK((orders.size() == 96 && *orders.begin() == 1 && *orders.rbegin() == 96));
  CHECK(ops::potrf.flops(variable(ops::potrf, Type::f32, {0, 3, 0}, 6)) == 2 * (1 + 5 + 14));
}

TEST_CASE("a variable batch goes to the tensor cores and never to a library") {
  const DeviceInfo hopper = nvidia_device(90, "cuda");
  const auto leader = [&](Type type, std::string_view attributes) {
    return leading_variant(built_in_variants(), {variable(ops::gemm, type, {512, 512, 512}, 4, attributes), hopper})
        ->name();
  };
  CHECK(leader(Type::bf16, "grouped=n") == "gemm_wgmma");
  CHECK(leader(Type::e4m3, "grouped=n transa=T") == "gemm_wgmma");
  CHECK(leader(Type::bf16, "grouped=k transb=T") == "gemm_mma");
  CHECK(leader(Type::f16, "grouped=m") == "gemm_mma");
  CHECK(leader(Type::f64, "transa=N") == "gemm_mma");
  CHECK(leader(Type::e4m3, "grouped=n") == "gemm_tiled");
  for (const Variant* library : {&cublas_variant(), &cublaslt_variant(), &cusolver_variant()}) {
    const Problem p = variable(library->op(), Type::f32, {library->op()->has_m ? 8 : 0, 8, 8}, 1);
    CHECK_FALSE(check_choice(ways_of(*library).front(), {p, hopper}));
  }
}

TEST_CASE("batching and grouped have their names everywhere and are refused where they mean nothing") {
  const auto read = [](const std::string& row) {
    return workload_of(parse_csv("op,batching,grouped,align,m,n,k\n" + row + ",16,16,16\n", "w.csv", "n"))
        .at(0)
        .problem;
  };
  const Problem p = read("gemm,Variable,m,16");
  CHECK(attributes_of(p) == "transa=N transb=N batching=variable grouped=m align=4");
  CHECK((problem_of(row_of(p)) == p));
  CHECK((read("gemm,pointers,none,") == read("gemm,,,")));
  CHECK((read("trsm,pointers,,") == read("trsm,strided,,")));
  CHECK_THROWS_WITH(read("gemm,,n,"), doctest::Contains("grouped is n, which needs batching to be variable"));
  CHECK_THROWS_WITH(read("trsm,variable,,"), doctest::Contains("trsm has no batching variable"));
  CHECK_THROWS_WITH(read("potrf,variable,n,"), doctest::Contains("potrf has no grouped n"));
  CHECK_THROWS_WITH(Descriptor("trsm").set("batching", "variable"),
                    doctest::Contains("unknown batching 'variable'; use one of strided, pointers"));

  const Handle handle = Handle::on_host_memory("cpu", plain_options());
  std::vector<float> x(256);
  Integers sizes(1);
  CHECK_THROWS_WITH(
      run(handle.get(), descriptor_of(read("potrf,variable,,")), {{"a", x.data()}, {"info", sizes.data()}}),
      "potrf: sizes_n is null");
  CHECK_THROWS_WITH(run(handle.get(), descriptor_of(read("potrf,,,")), {{"sizes_n", sizes.data()}}),
                    "potrf: sizes_n is bound, and the plan was made without it");
  CHECK_THROWS_WITH(run(handle.get(), descriptor_of(p).set("m", Size{1} << 31), {}),
                    doctest::Contains("counts in 32 bits"));
}

TEST_CASE("variable batches are tuned and measured beside their peers" * doctest::test_suite("alone")) {
  const User user;
  const Path file = user.write(
      "batches.csv", "op,m,n,k,batch,batching,grouped\ngemm,48,300,32,8,variable,n\npotrf,,24,,100,variable,\n");
  user.tune_all({"--device", "cpu", "--workload", file});
  const Json rows = user.json({"bench", "--device", "cpu", "--peers", "openblas", "--workload", file})["results"];
  REQUIRE(rows.size() == 2);
  for (const Json& row : rows) {
    CHECK(row["match"] == "exact");
    CHECK(row["batching"] == "variable");
    CHECK(row["error"].get<double>() <= error_limit);
    CHECK(row["peers"]["openblas"]["error"].get<double>() <= error_limit);
  }
}

}  // namespace
}  // namespace tilefit::test
