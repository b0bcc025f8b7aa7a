// BLAS's promises, for every GEMM variant and a sample of its configs, through the public call.
#include <doctest/doctest.h>

#include <cmath>

#include "device/opencl/api.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/gemm_case.hpp"

namespace tilefit::test {
namespace {

void for_each_kernel(const Rig& rig, const std::function<void(Type, Handle&)>& test) {
  for (const Type type : {Type::f32, Type::f64}) {
    if (needs_f64(type) && !rig.device().info().has_f64) continue;
    rig.for_each_kernel({.type = type, .m = 1500, .n = 1500, .k = 512}, [&](Handle& handle) { test(type, handle); });
  }
}

// For a large case, with the configs that would be tried for its own shape.
void check_on_each_kernel(const GemmCase& gemm) {
  const Rig rig;
  rig.for_each_kernel({.m = gemm.m, .n = gemm.n, .k = gemm.k, .batch = gemm.batch},
                      [&](Handle& handle) { check_gemm(&rig, handle, gemm); });
}

struct EventApi {
  SharedLibrary library = opencl::api().library;
  TILEFIT_SYMBOL(clCreateUserEvent);
  TILEFIT_SYMBOL(clSetUserEventStatus);
  TILEFIT_SYMBOL(clGetEventInfo);
  TILEFIT_SYMBOL(clWaitForEvents);
};

TEST_CASE("GEMM with beta = 0 never reads C") {
  const Rig rig;
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    for (const Size n : {32, 33})
      check_gemm(&rig, handle, {.type = type, .m = n, .n = n, .k = n, .a = all(1), .b = all(1), .c = all(NAN)});
  });
}

TEST_CASE("GEMM with k = 0 or alpha = 0 only scales C and an empty C is left alone") {
  const Rig rig;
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

TEST_CASE("GEMM is exact on sizes 1 to 17 with every transpose in both layouts") {
  const Rig rig;
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    for (Size size = 0; size < Size{17} * 17 * 17; ++size) {
      const Size m = 1 + size % 17;
      const Size n = 1 + size / 17 % 17;
      const Size k = 1 + size / 17 / 17;
      if (!is_full_run() && (m + 3 * n + k) % 17 != 0) continue;  // This leaves every pair of two sizes.
      for (int form = 0; form < 8; ++form) {
        check_gemm(&rig, handle,
                   {.type = type,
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
  });
}

TEST_CASE("GEMM handles partial tiles of aligned operands with every transpose") {
  const Rig rig;
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    for (int form = 0; form < 4; ++form) {
      check_gemm(&rig, handle,
                 {.type = type,
                  .m = 268,
                  .n = 132,
                  .k = 76,
                  .transa = (form & 1) != 0,
                  .transb = (form & 2) != 0,
                  .alpha = -1,
                  .beta = 3});
    }
  });
}

TEST_CASE("GEMM leaves padding alone at an odd leading dimension and any offsets") {
  const Rig rig;
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    check_gemm(&rig, handle, {type, 128, 128, 128});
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

TEST_CASE("GEMM in native f32 hides no narrower arithmetic") {
  const Rig rig;
  const auto diagonal = [](double value) { return [value](Size i, Size j, Size) { return i == j ? value : 0; }; };
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    check_gemm(&rig, handle,
               {.type = type,
                .m = 64,
                .n = 64,
                .k = 64,
                .a = diagonal(1 + (type == Type::f32 ? 0x1p-20 : 0x1p-50)),
                .b = diagonal(1)});
  });
}

TEST_CASE("GEMM keeps a NaN or an infinity within its own row and column") {
  const Rig rig;
  for_each_kernel(rig, [&](Type type, Handle& handle) {
    HostMatrix a(type, {33, 33, 33});
    HostMatrix c = a;
    a.for_each(Uplo::full, [&](Size i, Size j, Size) { a.set(i, j, 0, i == 32 && j == 32 ? INFINITY : 1); });
    const tilefit_matrix input = public_matrix(a.upload(rig.device(), rig.queue()));
    REQUIRE(tilefit_gemm(handle.get(), type == Type::f32 ? TILEFIT_F32 : TILEFIT_F64, TILEFIT_COLUMN_MAJOR,
                         TILEFIT_NO_TRANS, TILEFIT_NO_TRANS, 33, 33, 33, scalar_argument(type, 1).data(), input, input,
                         scalar_argument(type, 0).data(), public_matrix(c.upload(rig.device(), rig.queue())), 1,
                         nullptr) == TILEFIT_SUCCESS);
    c.download(rig.queue());
    c.for_each(Uplo::full,
               [&](Size i, Size j, Size) { REQUIRE(c.get(i, j, 0) == (i == 32 || j == 32 ? INFINITY : 33)); });
  });
}

TEST_CASE("GEMM takes a buffer of exactly its size and refuses one element fewer") {
  const Rig rig;
  rig.for_each_kernel({.m = 1500, .n = 1500, .k = 512}, [&](Handle& handle) {
    check_gemm(&rig, handle, {.type = Type::f32, .m = 35, .n = 19, .k = 23, .padding = 2});
    const Size needed = (Size{37} * 18 + 35) * 4;
    const Buffer enough = rig.device().allocate(needed);
    const Buffer short_by_one = rig.device().allocate(needed - 4);
    const auto view = [](const Buffer& buffer, Size rows) {
      return column_major<float>(static_cast<_cl_mem*>(buffer.get()), rows, 19, 37);
    };
    CHECK_THROWS_WITH_AS(handle.gemm(1, view(enough, 35), view(enough, 19), 0, view(short_by_one, 35)),
                         "gemm: C needs a buffer of 2804 bytes, and has one of 2800", Exception);
  });
}

TEST_CASE("GEMM indexes beyond 32 bits") {
  const Rig rig;
  constexpr Size ld = (Size{1} << 29) + 8;
  constexpr Size bytes = (2 * ld + 1) * 4;
  if (rig.device().info().max_allocation < bytes) {
    MESSAGE("skipped: the device has no buffer of 4 GiB");
    return;
  }
  const Buffer a = rig.device().allocate(bytes);
  const Buffer rest = rig.device().allocate(16);
  for (const float p : {0.0F, 1.0F, 2.0F}) {
    const float value = p + 1;
    rig.queue().write(a.get(), static_cast<Size>(p) * ld * 4, &value, 4);
  }
  rig.for_each_kernel({.m = 1, .n = 1, .k = 3}, [&](Handle& handle) {
    std::array<float, 4> values{1, 10, 100, NAN};
    rig.queue().write(rest.get(), 0, values.data(), 16);
    auto* small = static_cast<_cl_mem*>(rest.get());
    handle.gemm(1, column_major<float>(static_cast<_cl_mem*>(a.get()), 1, 3, ld), column_major<float>(small, 3, 1), 0,
                column_major<float>(small, 1, 1, 1, 3));
    rig.queue().read(values.data(), rest.get(), 0, 16);
    CHECK(values[3] == 321);
  });
}

TEST_CASE("GEMM shows no grid limit along n") { check_on_each_kernel({Type::f32, 1, 65536 * 256 + 1, 1}); }

TEST_CASE("GEMM shows no grid limit along the batch") { check_on_each_kernel({Type::f32, 2, 2, 2, 524289}); }

TEST_CASE("GEMM stays within a workspace cap with 100 deep calls queued") {
  const Rig rig;
  constexpr Size cap = Size{1} << 20;
  Options options = plain_options();
  options.workspace_limit(cap);
  const GemmCase deep{.type = Type::f32, .m = 40, .n = 40, .k = 100000, .c = all(NAN)};
  GemmCall call(deep, &rig);
  rig.for_each_kernel(
      {.m = deep.m, .n = deep.n, .k = deep.k},
      [&](Handle& handle) {
        GemmCall fresh = call;
        fresh.upload();
        for (int i = 0; i < 100; ++i) REQUIRE(fresh.enqueue(handle) == TILEFIT_SUCCESS);
        CHECK(handle.explain().workspace_bytes <= cap);
        CHECK(fresh.mistake() == "");
      },
      std::move(options));
}

TEST_CASE("GEMM on an out-of-order queue waits for its list and gives one event for the whole call") {
  using namespace opencl;
  const Rig rig;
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

TEST_CASE("every suggested tile shape keeps to the triangle where the diagonal crosses it") {
  const Rig rig;
  Compiler compiler(rig.device(), BinaryCache());
  const Problem problem{.m = 2048, .n = 64, .k = 64, .transb = Trans::transpose, .uplo = Uplo::lower};
  for (const Config& config : gemm_tiled().suggestions({problem, rig.device().info()})) {
    INFO(describe_config({&gemm_tiled(), config}));
    CHECK(check_on_ragged_sizes({&gemm_tiled(), config}, problem, {compiler}, rig.queue()).value_or("") == "");
  }
}

TEST_CASE("every GEMM variant writes one triangle and nothing else") {
  const Rig rig;
  Compiler compiler(rig.device(), BinaryCache());
  for (const Problem& problem :
       {Problem{.m = 1500, .n = 1500, .k = 512, .transb = Trans::transpose, .uplo = Uplo::lower},
        Problem{
            .m = 1501, .n = 1502, .k = 512, .batch = 2, .transa = Trans::transpose, .uplo = Uplo::upper, .align = 4}}) {
    for (const Variant* variant : built_in_variants()) {
      if (variant->op() != Op::gemm) continue;
      for (const Config& config : sample_configs(*variant, {problem, rig.device().info()}, is_full_run() ? 4 : 1)) {
        INFO(variant->name(), " ", describe_config({variant, config}));
        // The small workspace makes the packed variant cut the matrix in every direction.
        for (const Size limit : {default_workspace_limit, Size{64} << 10}) {
          CHECK(check_on_ragged_sizes({variant, config}, problem, {compiler, limit}, rig.queue()).value_or("") == "");
        }
      }
    }
  }
}

}  // namespace
}  // namespace tilefit::test
