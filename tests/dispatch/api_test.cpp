// The public calls: their arguments, their errors, and host memory.
#include <doctest/doctest.h>

#include <cmath>
#include <thread>

#include "base/text.hpp"
#include "device/opencl/api.hpp"
#include "tests/support/gemm_case.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

Handle host_handle(const Options& options = plain_options()) {
  return Handle::on_host_memory(environment("TILEFIT_TEST_DEVICE"), options);
}

cl_context context_of(const Rig& rig) {
  return opencl::query<cl_context>(opencl::api().clGetCommandQueueInfo, rig.native_queue(), CL_QUEUE_CONTEXT);
}

TEST_CASE("GEMM on host memory takes any layout and padding and batch") {
  const Handle handle = host_handle();
  for (int form = 0; form < 8; ++form) {
    check_gemm(nullptr, handle,
               {.type = Type::f64,
                .m = 37,
                .n = 21,
                .k = 19,
                .batch = 3,
                .transa = (form & 1) != 0,
                .transb = (form & 2) != 0,
                .row_major = form >= 4,
                .shares_b = form % 3 == 0,
                .alpha = 2,
                .beta = form % 2 * -1.0,
                .padding = form % 3,
                .offsets = {1, 2, 3}});
  }
  check_gemm(nullptr, handle,
             {.m = 1500, .n = 1500, .k = 2, .padding = 1, .c = all(NAN)});  // More than one piece of staging.
  check_gemm(nullptr, handle, {.m = 5, .n = 5, .k = 0, .beta = 2});
}

TEST_CASE("Cholesky on host memory writes only the named triangle") {
  Handle handle = host_handle();
  std::vector<double> a{4, -7, -7, 2, 5, -7};  // Row-major with ld 3.
  CHECK(handle.potrf(TILEFIT_LOWER, row_major(a.data(), 2, 2, 3)) == 0);
  CHECK(a == std::vector<double>{2, -7, -7, 1, 2, -7});
  std::vector<float> batch{1, 9, 0, 1, 1, 9, 1, 1};
  std::vector<std::int32_t> info(2, -1);
  handle.potrf(TILEFIT_UPPER, column_major(batch.data(), 2, 2).batched(2, 4), column_major(info.data(), 2, 1));
  CHECK(info == std::vector<std::int32_t>{0, 2});
  CHECK(batch[5] == 9);
}

TEST_CASE("the C++ layer mixes layouts and checks shapes") {
  Handle handle = host_handle();
  const std::vector<float> a{1, 2, 3, 4, 5, 6};
  std::vector<float> c(4);
  handle.gemm(1, row_major(a.data(), 2, 3), column_major(a.data(), 3, 2), 0, column_major(c.data(), 2, 2));
  CHECK(c == std::vector<float>{14, 32, 32, 77});
  CHECK_THROWS_WITH_AS(
      handle.gemm(1, row_major(a.data(), 2, 3), row_major(a.data(), 2, 2), 0, row_major(c.data(), 2, 2)),
      "gemm: A's columns and B's rows differ", Exception);
}

TEST_CASE("a bad argument is named and changes nothing") {
  const Handle handle = host_handle();
  std::vector<float> data(64, 1);
  struct Arguments {
    tilefit_handle handle;
    int type = TILEFIT_F32;
    int layout = TILEFIT_COLUMN_MAJOR;
    int transb = TILEFIT_NO_TRANS;
    Size n = 2;
    Size batch = 1;
    const float* alpha;
    tilefit_matrix a;
    tilefit_matrix c;
    const tilefit_events* events = nullptr;
  };
  const auto error_with = [&](const std::function<void(Arguments&)>& change) -> std::string {
    const tilefit_matrix input = tilefit_host_matrix(data.data(), 4, 0);
    Arguments x{.handle = handle.get(), .alpha = data.data(), .a = input, .c = tilefit_host_matrix(&data[32], 4, 0)};
    change(x);
    CHECK(tilefit_gemm(x.handle, static_cast<tilefit_type>(x.type), static_cast<tilefit_layout>(x.layout),
                       TILEFIT_NO_TRANS, static_cast<tilefit_transpose>(x.transb), 4, x.n, 3, x.alpha, x.a, input,
                       data.data(), x.c, x.batch, x.events) == TILEFIT_INVALID_ARGUMENT);
    return tilefit_last_error();
  };
  _cl_event* event = nullptr;
  const tilefit_events events{0, nullptr, &event};
  CHECK(error_with([](Arguments& x) { x.handle = nullptr; }) == "gemm: handle is null");
  CHECK(error_with([](Arguments& x) { x.type = 77; }) == "gemm: type is 77, not a tilefit_type");
  CHECK(error_with([](Arguments& x) { x.layout = 0; }) == "gemm: layout is 0, not a tilefit_layout");
  CHECK(error_with([](Arguments& x) { x.transb = 'T'; }) == "gemm: transb is 84, not a tilefit_transpose");
  CHECK(error_with([](Arguments& x) { x.n = -1; }) == "gemm: n is -1, and must not be negative");
  CHECK(error_with([](Arguments& x) { x.n = INT64_MAX; }) == "gemm: B reaches beyond any memory");
  CHECK(error_with([](Arguments& x) { x.alpha = nullptr; }) == "gemm: alpha is null");
  CHECK(error_with([](Arguments& x) { x.a.ld = 3; }) == "gemm: A has ld 3, and needs at least 4");
  CHECK(error_with([](Arguments& x) { x.a.offset = -1; }) == "gemm: A has a negative offset, -1");
  CHECK(error_with([](Arguments& x) { x.a.memory = nullptr; }) == "gemm: A is null");
  CHECK(error_with([](Arguments& x) { x.a.location = TILEFIT_OPENCL_MEMORY; }) ==
        "gemm: A is not in host memory, which this handle works on");
  CHECK(error_with([](Arguments& x) { x.batch = 2, x.c.stride = 7; }) ==
        "gemm: C has stride 7, so its matrices overlap");
  CHECK(contains(error_with([&](Arguments& x) { x.events = &events; }), "events are for OpenCL handles"));
  CHECK(tilefit_potrf(handle.get(), TILEFIT_F32, TILEFIT_ROW_MAJOR, TILEFIT_LOWER, 2,
                      tilefit_host_matrix(data.data(), 2, 0), tilefit_host_matrix(nullptr, 0, 0), 1,
                      nullptr) == TILEFIT_INVALID_ARGUMENT);
  CHECK(std::string(tilefit_last_error()) == "potrf: info is null");
  CHECK(data == std::vector<float>(64, 1));

  tilefit_handle none = handle.get();
  CHECK(tilefit_create_host(&none, "no such device", nullptr) == TILEFIT_NO_DEVICE);
  CHECK(none == nullptr);
  CHECK(contains(tilefit_last_error(), "there is opencl:0"));
}

TEST_CASE("a buffer of another context or with the wrong access is refused") {
  const Rig rig("opencl");
  const Rig other("opencl");
  Handle handle = rig.handle();
  const Buffer ours = rig.device().allocate(16);
  const Buffer foreign = other.device().allocate(16);
  const opencl::Owned<cl_mem> read_only(
      opencl::api().clCreateBuffer(context_of(rig), CL_MEM_READ_ONLY, 16, nullptr, nullptr));
  const auto view = [](Memory memory) { return column_major<float>(static_cast<cl_mem>(memory), 2, 2); };
  CHECK_THROWS_WITH(handle.gemm(1, view(ours.get()), view(foreign.get()), 0, view(ours.get())),
                    "gemm: B belongs to another OpenCL context than the handle's queue");
  CHECK_THROWS_WITH(handle.gemm(1, view(ours.get()), view(ours.get()), 0, view(read_only.get())),
                    "gemm: C is written, and its buffer is read-only");
}

TEST_CASE("a call works with no workspace at all and preparing it says what it will run") {
  const Rig rig;
  Options options = plain_options();
  Handle handle = rig.handle(options.workspace_limit(0));
  const auto view = rig.view<float>(nullptr, 48, 48);
  handle.prepare_gemm(view, view, view);
  const Explanation prepared = handle.explain();
  CHECK(prepared.workspace_bytes == 0);
  CHECK(prepared.origin == "default");
  check_gemm(&rig, handle, {.m = 48, .n = 48, .k = 48});
  CHECK(handle.explain().kernel + handle.explain().config == prepared.kernel + prepared.config);
}

TEST_CASE("eight threads on two contexts get right results from shared and from own handles") {
  const std::array<Rig, 2> rigs;
  const Handle shared = rigs[0].handle();
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int index = 0; index < 8; ++index) {
    threads.emplace_back([&, index] {
      const Handle own = host_handle();
      for (Size size = 20; size < 60; size += 8)
        check_gemm(nullptr, own, {.m = size, .n = 24, .k = 100, .a = small_integers(index)});
    });
  }
  threads.clear();

  std::vector<GemmCall> calls;
  calls.reserve(8);
  for (int index = 0; index < 8; ++index)
    calls.emplace_back(GemmCase{.m = 40, .n = 24, .k = 400, .a = small_integers(index)}, &rigs[index % 2]);
  for (int index = 0; index < 8; ++index) {
    threads.emplace_back([&, index] {
      const Handle own = rigs[1].handle();
      for (int repeat = 0; repeat < 20; ++repeat)
        CHECK(calls[index].enqueue(index % 2 == 0 ? shared : own) == TILEFIT_SUCCESS);
    });
  }
  threads.clear();
  for (GemmCall& call : calls) CHECK(call.mistake() == "");
}

cl_uint references_to(cl_context context) {
  return opencl::query<cl_uint>(opencl::api().library.find<decltype(clGetContextInfo)>("clGetContextInfo"), context,
                                CL_CONTEXT_REFERENCE_COUNT);
}

TEST_CASE("a handle gives back every reference to the application's context") {
  const Rig rig("opencl");
  check_gemm(&rig, rig.handle(), {.m = 20, .n = 20, .k = 20});
  const cl_uint before = references_to(context_of(rig));
  for (int i = 0; i < 10; ++i) check_gemm(&rig, rig.handle(), {.m = 20, .n = 20, .k = 20});
  // Drivers release finished commands on their own threads.
  CHECK(eventually([&] { return references_to(context_of(rig)) <= before; }));
}

TEST_CASE("nothing keeps a context alive that is made and destroyed 100 times") {
  const TemporaryFolder cache;
  Options options = plain_options();
  options.cache(cache.path());
  for (int i = 0; i < 100; ++i) {
    std::optional<Rig> rig(std::in_place, "opencl");
    cl_context context = context_of(*rig);
    REQUIRE(opencl::api().clRetainContext(context) == CL_SUCCESS);
    check_gemm(&*rig, rig->handle(options), {.m = 20, .n = 20, .k = 20});
    rig.reset();
    REQUIRE(eventually([&] { return references_to(context) == 1; }));
    REQUIRE(opencl::api().clReleaseContext(context) == CL_SUCCESS);
  }
}

}  // namespace
}  // namespace tilefit::test
