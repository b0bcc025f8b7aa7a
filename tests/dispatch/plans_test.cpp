// Descriptors, plans and the list of devices in the public interface.
#include <doctest/doctest.h>

#include <thread>

#include "base/text.hpp"
#include "device/backends.hpp"
#include "dispatch/api/options.hpp"
#include "kernels/check/host_matrix.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "tests/support/fake_variant.hpp"
#include "tests/support/public_plan.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/small_problems.hpp"
#include "tests/support/winners.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

Descriptor product(Size m, Size n, Size k) { return std::move(Descriptor("gemm").set("m", m).set("n", n).set("k", k)); }

std::string refusal(const std::function<void()>& call) {
  try {
    call();
  } catch (const Exception& error) {
    return error.status() == TILEFIT_INVALID_ARGUMENT ? error.what() : "another status";
  }
  return "no error";
}

TEST_ON_EACH_DEVICE("a plan runs every operation on its handle's queue and on another") {
  const Handle handle = rig.handle();
  const std::unique_ptr<Queue> other = rig.device().make_queue();
  for (const Op op : operations()) {
    const Problem p = plain_problem_of(op);
    INFO(describe(p));
    CHECK(check_known_answers(PublicPlan(handle, p), p, rig.device(), rig.queue()).value_or("") == "");
    CHECK(check_known_answers(PublicPlan(handle, p, &rig.device().info()), p, rig.device(), *other).value_or("") == "");
  }
}

TEST_ON_EACH_DEVICE("one plan with a workspace is right on two queues at once") {
  const bool on_cpu = rig.device().info().kind == DeviceKind::cpu;
  const Handle handle = rig.handle();
  for (const Problem& p : {Problem{.m = 64, .n = 64, .k = on_cpu ? 2048 : 65536},
                           Problem{.op = ops::potrf, .n = on_cpu ? 400 : 2048, .uplo = Uplo::lower}}) {
    const PublicPlan plan(handle, p, &rig.device().info());
    REQUIRE(plan.workspace_bytes() > 0);
    std::array<std::string, 2> mistakes;
    const auto work = [&](std::string& mistake) {
      const std::unique_ptr<Queue> queue = rig.device().make_queue();
      Compiler compiler(rig.device(), BinaryCache());
      Fixture fixture(p, Check::full_size, compiler, *queue);
      const Buffer workspace = rig.device().allocate(plan.workspace_bytes());
      for (int round = 0; round < (on_cpu ? 20 : 500) && mistake.empty(); ++round)
        mistake =
            fixture.verify([&](const Operands& x) { plan.enqueue(*queue, x.with(workspace.get())); }).value_or("");
    };
    std::thread second(work, std::ref(mistakes[1]));
    work(mistakes[0]);
    second.join();
    CHECK(mistakes[0] + mistakes[1] == "");
  }
}

TEST_CASE("executing a plan allocates nothing even at first and with alpha = 0") {
  const User user;
  const Finished finished = Running({built("tilefit-test-allocations")}, user.variables()).wait();
  CHECK_MESSAGE(finished.out == "planning some, executing 0\n", finished.err);
}

TEST_CASE("a plan on host memory takes row-major operands and offsets and outlives its handle") {
  std::optional<ExecutionPlan> plan;
  plan.emplace(Handle::on_host_memory("cpu", plain_options()),
               product(2, 2, 3).set("layout", "row_major").set("transb", "T").operand("c", 3));
  CHECK(plan->explain().kernel == "gemm_plain");
  CHECK(plan->explain().origin == "default");
  const std::vector<float> inputs{0, 1, 2, 3, 4, 5, 6, 1, 0, 0, 0, 1, 1};
  std::vector<float> c(5, -1);
  plan->execute({{"c", c.data()}, {"a", inputs.data(), 1}, {"b", inputs.data(), 7}});
  CHECK(c == std::vector<float>{1, 5, -1, 4, 11});
  const float zero = 0;
  const float two = 2;
  plan->execute({{"c", c.data()}, {"alpha", &zero}, {"beta", &two}});
  CHECK(c == std::vector<float>{2, 10, -1, 8, 22});
}

TEST_CASE("a descriptor names what is wrong with it") {
  const Handle handle = Handle::on_host_memory("cpu", plain_options());
  const auto planning = [&](const Descriptor& descriptor) {
    return refusal([&] { ExecutionPlan(handle, descriptor).explain(); });
  };
  CHECK(refusal([] { Descriptor("getrf").get(); }).starts_with("unknown operation 'getrf'; use one of gemm, potrf"));
  CHECK(refusal([] { Descriptor("potrf").set("k", 1); }) == "potrf has no integer 'k'; it has n, batch and align");
  CHECK(refusal([] { Descriptor("potrf").set("side", "L"); }) ==
        "potrf has no attribute 'side'; it has type, math, layout, uplo, batching and other_triangle");
  CHECK(refusal([] { Descriptor("gemm").set("uplo", "L"); }).starts_with("gemm has no attribute 'uplo'"));
  CHECK(refusal([] { Descriptor("gemm").set("transa", "X"); }) == "unknown transpose 'X'; use one of N, T, C");
  CHECK(refusal([] { Descriptor("gemm").set("m", -1); }) == "gemm: m is -1, and must not be negative");
  CHECK(refusal([] { Descriptor("posv").operand("c", 1); }) ==
        "posv has no operand 'c'; it has a, b, info and sizes_n");
  CHECK(refusal([] { Descriptor("gemm").operand("a", 1, 0, 12); }) == "gemm: align is 12, and must be a power of two");
  CHECK(planning(Descriptor("gemm").set("m", 4).set("n", 4)) == "gemm: k is not set");
  CHECK(planning(product(4, 4, 4).operand("b", 3)) == "gemm: B has ld 3, and needs at least 4");
  CHECK(planning(product(4, 4, 4).set("batch", 2).operand("c", 4, 0)) ==
        "gemm: C has stride 0, so its matrices overlap");
  CHECK(planning(product(4, 4, 4).set("type", "f64").set("math", "tf32")) == "math tf32 is for f32, not f64");
  CHECK(planning(product(4, 4, 4).set("align", 2)) == "gemm: A is aligned to 2 bytes, and its elements have 4");
  CHECK(contains(planning(product(INT64_MAX, 4, INT64_MAX)), "reaches beyond any memory"));
  CHECK(planning(Descriptor("herk").set("type", "c32").set("n", 4).set("k", 4).set("transa", "T")) ==
        "herk takes the transposes N and C");

  const Descriptor typed = product(4, 4, 4);
  CHECK(tilefit_desc_set_operand(typed.get(), "a", TILEFIT_F64, 0, 0, 0) == TILEFIT_SUCCESS);
  CHECK(tilefit_desc_set_operand(typed.get(), "c", TILEFIT_F32, 0, 0, 0) == TILEFIT_SUCCESS);
  CHECK(planning(typed) == "gemm: C is f32, and the problem is f64");
}

TEST_ON_EACH_DEVICE("an execution that does not fit its plan is refused and changes nothing") {
  const Handle handle = rig.handle();
  const ExecutionPlan plan(handle, product(64, 64, 8192));
  REQUIRE(plan.workspace_bytes() > 256);
  HostMatrix output(Type::f32, {64, 64, 64, 0});
  const HostMatrix untouched = output;
  const Buffer input = rig.device().allocate(4 << 20);
  const Buffer small = rig.device().allocate(256);
  Memory a = input.get();
  Memory c = output.upload(rig.device(), rig.queue()).memory;
  const auto executing = [&](std::initializer_list<Binding> bindings,
                             const tilefit_launch& launch = on_stream(nullptr)) {
    return refusal([&] { plan.execute(bindings, launch); });
  };
  CHECK(executing({{"a", a}, {"c", c}}) == "gemm: B is null");
  CHECK(executing({{"a", a}, {"b", a}, {"d", c}}).starts_with("gemm has no operand 'd'"));
  CHECK(executing({{"a", a}, {"b", a}, {"c", c}, {"a", a}}) == "gemm: A is bound twice");
  CHECK(executing({{"a", a}, {"b", a}, {"c", c}, {"alpha", nullptr}}) == "gemm: alpha is null");
  CHECK(executing({{"a", a}, {"b", a}, {"c", c, -1}}) == "gemm: C has the offset -1");
  CHECK(executing({{"a", a}, {"b", a, 1}, {"c", c}})
            .starts_with("gemm: B is aligned to 4 bytes, and the plan was made for 16"));
  CHECK(executing({{"a", a}, {"b", a}, {"c", small.get()}}).starts_with("gemm: C needs a buffer of 16384 bytes"));
  CHECK(executing({{"a", a}, {"b", a}, {"c", a}}).starts_with("gemm: C is written, and has elements in common"));
  CHECK(executing({{"a", a}, {"b", a}, {"c", c}}, {}).starts_with("launch: size is 0"));

  const std::unique_ptr<Queue> other = rig.device().make_queue();
  const tilefit_launch as_stream = on_stream(static_cast<CUstream_st*>(other->native()));
  const tilefit_launch as_queue = on_queue(static_cast<_cl_command_queue*>(other->native()));
  tilefit_launch elsewhere = rig.is_cuda() ? as_stream : as_queue;
  CHECK(contains(executing({{"a", a}, {"b", a}, {"c", c}}, rig.is_cuda() ? as_queue : as_stream),
                 "is not for a handle on"));
  CHECK(contains(executing({{"a", a}, {"b", a}, {"c", c}}, elsewhere), "this plan needs a workspace of"));
  elsewhere.workspace = small.get();
  CHECK(executing({{"a", a}, {"b", a}, {"c", c}}, elsewhere).starts_with("the workspace should have"));
  output.download(rig.queue());
  CHECK_FALSE(output.compare(untouched, 0));
}

TEST_CASE("a plan runs a library only on its handle's queue") {
  const User user;
  const Rig rig("cpu");
  const Problem p = square(16);
  store_beaten_winner(user.database(), rig.device().info(), p, "fake_library");
  const FakeLibrary library(std::string(1, instant));
  const Registry registry{&gemm_plain(), &library};
  Options options = plain_options();
  options.database(user.database()).get()->registry = &registry;
  const Handle handle = rig.handle(options);
  const PublicPlan plan(handle, p, &rig.device().info());
  CHECK(handle.explain().kernel == "fake_library");

  // Only the fake's calls advance its clock.
  const std::unique_ptr<Queue> other = rig.device().make_queue();
  for (Queue* queue : {other.get(), &rig.queue()}) {
    const double before = fake_clock();
    CHECK(check_known_answers(plan, p, rig.device(), *queue).value_or("") == "");
    CHECK((fake_clock() > before) == (queue == &rig.queue()));
  }
}

TEST_CASE("the list of devices has the ids that make handles") {
  const std::vector<tilefit_device_info> devices = available_devices();
  const std::vector<DeviceInfo> known = list_devices().devices;
  REQUIRE(devices.size() == known.size());
  for (size_t i = 0; i < devices.size(); ++i) {
    CHECK(Handle::on_host_memory(devices[i].id, plain_options()).query(TILEFIT_QUERY_DEVICE) == devices[i].name);
    CHECK(devices[i].kind == name_of(known[i].kind));
    CHECK(devices[i].backend == known[i].software.backend);
    CHECK(devices[i].memory_bytes == known[i].memory_bytes);
  }
  tilefit_device_info beyond{sizeof(beyond)};
  CHECK(tilefit_device_get(static_cast<int>(devices.size()), &beyond) == TILEFIT_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace tilefit::test
