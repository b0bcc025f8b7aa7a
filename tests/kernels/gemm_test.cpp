// BLAS's promises, for every GEMM variant and a sample of its configs, through the public call.
#include <doctest/doctest.h>

#include <cmath>

#include "device/opencl/api.hpp"
#include "dispatch/api/call.hpp"
#include "tests/support/gemm_case.hpp"

namespace tilefit::test {
namespace {

// A CPU compiles slowly, and runs tf32 as f32. Its plain run takes a 16-bit type only in tests that ask for one.
Precision each_precision(const Rig& rig, std::vector<Precision> on_cpu = {{Type::f32}, {Type::f64}}) {
  const DeviceInfo& device = rig.device().info();
  std::vector<Precision> all{{Type::f32}, {Type::f64}, {Type::f16}, {Type::bf16}};
  if (device.kind == DeviceKind::cpu && !is_full_run()) all = std::move(on_cpu);
  if (device.ptx_level > 0) all.push_back({Type::f32, Math::tf32});
  std::erase_if(all, [&](Precision precision) { return needs_f64(precision.type) && !device.has_f64; });
  return each_of(all);
}

void for_each_kernel(const Rig& rig, Precision precision, const std::function<void(Type, Handle&)>& test) {
  rig.for_each_kernel({.type = precision.type, .math = precision.math, .m = 1504, .n = 1504, .k = 512},
                      [&](Handle& handle) { test(precision.type, handle); });
}

void for_each_kernel(const Rig& rig, const std::function<void(Type, Handle&)>& test) {
  for_each_kernel(rig, each_precision(rig), test);
}

// For a large case, with the configs that would be tried for its own shape. A GPU takes it in f16 too, which reaches
// the tensor cores.
void check_on_each_kernel(const Rig& rig, GemmCase gemm) {
  if (rig.device().info().kind != DeviceKind::cpu) gemm.type = each_of({{Type::f32}, {Type::f16}}).type;
  const GemmCall call(gemm, &rig);
  rig.for_each_kernel({.type = gemm.type, .m = gemm.m, .n = gemm.n, .k = gemm.k, .batch = gemm.batch},
                      [&](Handle& handle) {
                        GemmCall fresh = call;
                        fresh.upload();
                        REQUIRE(fresh.enqueue(handle) == TILEFIT_SUCCESS);
                        CHECK(fresh.mistake() == "");
                      });
}

struct EventApi {
  SharedLibrary library = opencl::api().library;
  TILEFIT_SYMBOL(clCreateUserEvent);
  TILEFIT_SYMBOL(clSetUserEventStatus);
  TILEFIT_SYMBOL(clGetEventInfo);
  TILEFIT_SYMBOL(clWaitForEvents);
};

TEST_ON_EACH_DEVICE("GEMM with beta = 0 never reads C") {
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    for (const Size n : {32, 33})
      check_gemm(&rig, handle, {.type = type, .m = n, .n = n, .k = n, .a = all(1), .b = all(1), .c = all(NAN)});
  });
}

TEST_ON_EACH_DEVICE("GEMM with k = 0 or alpha = 0 only scales C and an empty C is left alone") {
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    check_gemm(&rig, handle, {.type = type, .m = 9, .n = 7, .k = 0, .beta = 2, .c = all(3)});
    check_gemm(&rig, handle, {.type = type, .m = 9, .n = 7, .k = 5, .alpha = 0, .beta = 2, .a = all(NAN), .c = all(3)});
    check_gemm(&rig, handle,
               {.type = type, .m = 9, .n = 7, .k = 5, .alpha = 0, .beta = 0, .a = all(NAN), .c = all(NAN)});
    check_gemm(&rig, handle, {type, 0, 7, 5});
    check_gemm(&rig, handle, {type, 9, 0, 5});
    check_gemm(&rig, handle, {type, 9, 7, 5, 0});
  });
}

TEST_ON_EACH_DEVICE("GEMM is exact on sizes 1 to 17 with every transpose in both layouts") {
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    const bool takes_all = is_full_run() && (type == Type::f32 || rig.device().info().kind != DeviceKind::cpu);
    std::vector<GemmCase> cases;
    for (Size size = 0; size < Size{17} * 17 * 17; ++size) {
      const Size m = 1 + size % 17;
      const Size n = 1 + size / 17 % 17;
      const Size k = 1 + size / 17 / 17;
      if (!takes_all && (m + 3 * n + k) % 17 != 0) continue;  // This leaves every pair of two sizes.
      for (int form = 0; form < 8; ++form) {
        cases.push_back({.type = type,
                         .m = m,
                         .n = n,
                         .k = k,
                         .transa = (form & 1) != 0,
                         .transb = (form & 2) != 0,
                         .row_major = form >= 4,
                         .alpha = 2,
                         .beta = -1,
                         .offsets = {1, 0, 0}});
      }
    }
    check_gemms(rig, handle, cases);
  });
}

TEST_ON_EACH_DEVICE("GEMM handles partial tiles of aligned operands with every transpose") {
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    for (int form = 0; form < 4; ++form) {
      check_gemm(&rig, handle,
                 {.type = type,
                  .m = 264,
                  .n = 136,
                  .k = 88,
                  .transa = (form & 1) != 0,
                  .transb = (form & 2) != 0,
                  .alpha = -1,
                  .beta = 3});
    }
  });
}

TEST_ON_EACH_DEVICE("GEMM leaves padding alone at an odd leading dimension and any offsets") {
  for_each_kernel(rig, each_precision(rig, {{Type::f32}, {Type::f64}, {Type::bf16}}), [&](Type type, Handle& handle) {
    check_gemm(&rig, handle, {type, 128, 128, 128});
    check_gemm(&rig, handle, {.type = type, .m = 72, .n = 40, .k = 80, .batch = 3, .interleaved = true, .padding = 8});
    check_gemm(&rig, handle, {.type = type, .m = 72, .n = 40, .k = 80, .batch = 3, .shares_b = true});
    check_gemm(&rig, handle,
               {.type = type, .m = 128, .n = 128, .k = 128, .beta = 1, .padding = 1, .offsets = {1, 2, 3}});
    check_gemm(&rig, handle,
               {.type = type,
                .m = 37,
                .n = 21,
                .k = 70,
                .batch = 5,
                .shares_b = true,
                .beta = 1,
                .padding = 3,
                .offsets = {3, 1, 2}});
  });
}

TEST_ON_EACH_DEVICE("GEMM in 16 bits adds up in f32") {
  const Precision precision = is_full_run() || rig.device().info().kind != DeviceKind::cpu
                                  ? each_of({{Type::f16}, {Type::bf16}})
                                  : Precision{Type::f16};
  for_each_kernel(rig, precision, [&](Type type, Handle& handle) {
    check_gemm(&rig, handle, {.type = type, .m = 24, .n = 8, .k = 4096, .a = all(1), .b = all(1)});
    check_gemm(&rig, handle, {.type = type, .m = 24, .n = 8, .k = 4096, .a = up_and_down(), .b = all(1)});
  });
}

TEST_ON_EACH_DEVICE("GEMM in native f32 hides no narrower arithmetic") {
  const auto diagonal = [](double value) { return [value](Size i, Size j, Size) { return i == j ? value : 0; }; };
  for_each_kernel(rig, each_of({{Type::f32}, {rig.device().info().has_f64 ? Type::f64 : Type::f32}}),
                  [&](Type type, Handle& handle) {
                    check_gemm(&rig, handle,
                               {.type = type,
                                .m = 64,
                                .n = 64,
                                .k = 64,
                                .a = diagonal(1 + (type == Type::f32 ? 0x1p-20 : 0x1p-50)),
                                .b = diagonal(1)});
                  });
}

TEST_ON_EACH_DEVICE("GEMM keeps a NaN or an infinity within its own row and column") {
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    HostMatrix a(type, {33, 33, 33});
    HostMatrix c = a;
    a.for_each(Uplo::full, [&](Size i, Size j, Size) { a.set(i, j, 0, i == 32 && j == 32 ? INFINITY : 1); });
    const tilefit_matrix input = rig.given(a.upload(rig.device(), rig.queue()));
    REQUIRE(tilefit_gemm(handle.get(), public_type(type), TILEFIT_COLUMN_MAJOR, TILEFIT_NO_TRANS, TILEFIT_NO_TRANS, 33,
                         33, 33, scalar_argument(type, 1).data(), input, input, scalar_argument(type, 0).data(),
                         rig.given(c.upload(rig.device(), rig.queue())), 1, nullptr) == TILEFIT_SUCCESS);
    c.download(rig.queue());
    c.for_each(Uplo::full,
               [&](Size i, Size j, Size) { REQUIRE(c.get(i, j, 0) == (i == 32 || j == 32 ? INFINITY : 33)); });
  });
}

TEST_ON_EACH_DEVICE("GEMM takes a buffer of exactly its size and refuses one element fewer") {
  rig.for_each_kernel({.m = 1500, .n = 1500, .k = 512}, [&](Handle& handle) {
    check_gemm(&rig, handle, {.type = Type::f32, .m = 35, .n = 19, .k = 23, .padding = 2});
    const Size needed = (Size{37} * 18 + 35) * 4;
    const Buffer enough = rig.device().allocate(needed);
    const Buffer short_by_one = rig.device().allocate(needed - 4);
    const auto view = [&](const Buffer& buffer, Size rows) { return rig.view<float>(buffer.get(), rows, 19, 37); };
    CHECK_THROWS_WITH_AS(handle.gemm(1, view(enough, 35), view(enough, 19), 0, view(short_by_one, 35)),
                         "gemm: C needs a buffer of 2804 bytes, and has one of 2800", Exception);
  });
}

TEST_ON_EACH_DEVICE("GEMM indexes beyond 32 bits") {
  const Type type = each_of({{Type::f32}, {Type::f16}}).type;
  const Size element = bytes_of(type);
  const Size ld = (Size{1} << 31) / element + 8;
  SKIP_UNLESS(rig.device().info().max_allocation >= (2 * ld + 1) * element, "the device has no buffer of 4 GiB");
  const Buffer a = rig.device().allocate((2 * ld + 1) * element);
  HostMatrix b(type, {3, 1, 8}, 0, 0);
  for (const Size p : {0, 1, 2}) {
    HostMatrix value(type, {1, 1, 1}, 0, 0);
    value.set(0, 0, 0, static_cast<double>(p + 1));
    rig.queue().write(a.get(), p * ld * element, value.data(), element);
    b.set(p, 0, 0, std::pow(10, p));
  }
  rig.for_each_kernel({.type = type, .m = 1, .n = 1, .k = 3}, [&](Handle& handle) {
    HostMatrix c(type, {1, 1, 8});
    REQUIRE(tilefit_gemm(handle.get(), public_type(type), TILEFIT_COLUMN_MAJOR, TILEFIT_NO_TRANS, TILEFIT_NO_TRANS, 1,
                         1, 3, scalar_argument(type, 1).data(), rig.given({a.get(), 0, ld}),
                         rig.given(b.upload(rig.device(), rig.queue())), scalar_argument(type, 0).data(),
                         rig.given(c.upload(rig.device(), rig.queue())), 1, nullptr) == TILEFIT_SUCCESS);
    c.download(rig.queue());
    CHECK(c.get(0, 0, 0) == 321);
  });
}

TEST_ON_EACH_DEVICE("GEMM shows no grid limit along n") {
  check_on_each_kernel(rig, {Type::f32, 1, 65536 * 256 + 1, 1});
}

TEST_ON_EACH_DEVICE("GEMM shows no grid limit along the batch") {
  check_on_each_kernel(rig, {Type::f32, 2, 2, 2, 524289});
}

TEST_ON_EACH_DEVICE("GEMM stays within a workspace cap with many deep calls queued") {
  constexpr Size cap = Size{1} << 20;
  Options options = plain_options();
  options.workspace_limit(cap);
  const auto [type, math] = rig.device().info().kind == DeviceKind::cpu ? Precision{Type::f32} : each_precision(rig);
  const GemmCase deep{.type = type, .m = 40, .n = 40, .k = 100000, .c = all(NAN)};
  GemmCall call(deep, &rig);
  const bool runs_on_cpu = rig.device().info().kind == DeviceKind::cpu || !environment("FAKE_GPU").empty();
  const int calls = is_full_run() || !runs_on_cpu ? 100 : 8;
  rig.for_each_kernel(
      {.type = type, .math = math, .m = deep.m, .n = deep.n, .k = deep.k},
      [&](Handle& handle) {
        GemmCall fresh = call;
        fresh.upload();
        for (int i = 0; i < calls; ++i) REQUIRE(fresh.enqueue(handle) == TILEFIT_SUCCESS);
        CHECK(handle.explain().workspace_bytes <= cap);
        CHECK(fresh.mistake() == "");
      },
      std::move(options));
}

TEST_ON_EACH_DEVICE("GEMM on an out-of-order queue waits for its list and gives one event for the whole call") {
  using namespace opencl;
  if (rig.is_cuda()) return;  // Streams are always in order.
  auto* context = query<cl_context>(api().clGetCommandQueueInfo, rig.native_queue(), CL_QUEUE_CONTEXT);
  auto* device = query<cl_device_id>(api().clGetCommandQueueInfo, rig.native_queue(), CL_QUEUE_DEVICE);
  const Owned<cl_command_queue> queue(
      api().clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr));
  REQUIRE(queue != nullptr);
  const EventApi events_api;

  rig.for_each_kernel(
      {.m = 40, .n = 40, .k = 3000},
      [&](Handle& handle) {
        // Several calls, which share the workspace; all are held back until they are all enqueued.
        std::vector<GemmCall> calls;
        calls.reserve(4);
        for (int seed = 0; seed < 4; ++seed)
          calls.emplace_back(
              GemmCase{.type = Type::f32, .m = 40, .n = 40, .k = 3000, .beta = 1, .a = small_integers(seed)}, &rig);
        const Owned<cl_event> gate(events_api.clCreateUserEvent(context, nullptr));
        cl_event wait = gate.get();
        std::vector<Owned<cl_event>> done;
        for (GemmCall& call : calls) {
          cl_event event = nullptr;
          const tilefit_events events{1, &wait, &event};
          REQUIRE(call.enqueue(handle, &events) == TILEFIT_SUCCESS);
          done.emplace_back(event);
          CHECK(query<cl_int>(events_api.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_COMPLETE);
        }
        REQUIRE(events_api.clSetUserEventStatus(wait, CL_COMPLETE) == CL_SUCCESS);
        for (size_t i = calls.size(); i-- > 0;) {
          cl_event event = done[i].get();
          REQUIRE(events_api.clWaitForEvents(1, &event) == CL_SUCCESS);
          CHECK(calls[i].mistake() == "");
        }
      },
      plain_options(), queue.get());
}

}  // namespace
}  // namespace tilefit::test
