// Calls on host memory: in blocks, under a limit, from pinned memory, and in place.
#include <doctest/doctest.h>

#include <atomic>
#include <numeric>
#include <set>
#include <thread>

#include "base/text.hpp"
#include "dispatch/host/host_handle.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/gemm_case.hpp"
#include "tuner/host/block_edge.hpp"

namespace tilefit::test {
namespace {

// It counts what is allocated, and refuses more than it has.
class MeteredDevice final : public ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;

  Buffer allocate(Size bytes) override {
    if (held + bytes > available) fail(Fault::out_of_memory, "the memory is taken");
    const Buffer buffer = ForwardingDevice::allocate(bytes);
    peak = std::max(peak, held += bytes);
    return {buffer.get(), [this, buffer, size = sizes_.insert(bytes)](void* /*memory*/) {
              held -= *size;
              sizes_.erase(size);
            }};
  }

  // A handle keeps the buffers of its blocks.
  Size largest_held() const { return sizes_.empty() ? INT64_MAX : *sizes_.rbegin(); }

  // The check before a kernel's first use takes some hundred KiB, whatever the limit. So `calls` run twice, and only
  // the second time counts.
  void meter(const std::function<void()>& calls) {
    calls();
    peak = held;
    calls();
  }

  Size available = INT64_MAX;
  Size held = 0;
  Size peak = 0;

 private:
  std::multiset<Size> sizes_;
};

// A handle whose device has memory of its own, whatever the rig's has.
struct Remote {
  explicit Remote(const Rig& rig, const Options& options = plain_options(), Size max_allocation = INT64_MAX) {
    auto made = std::make_unique<MeteredDevice>(rig.device());
    device = made.get();
    device->claims().max_allocation = std::min(max_allocation, device->info().max_allocation);
    handle = std::make_unique<HostHandle>(std::move(made), *options.get());
  }

  MeteredDevice* device;
  std::unique_ptr<HostHandle> handle;
};

Options limited_to(Size bytes) { return std::move(plain_options().cache("").memory_limit(bytes)); }

// Lower triangles of MIN(n), whose factors are all ones, with -1 elsewhere.
std::vector<float> minimum_matrices(Size n, Size batch) {
  std::vector<float> values;
  for (Size line = 0; line < n * batch; ++line) {
    for (Size row = 0; row < n; ++row) values.push_back(row >= line % n ? static_cast<float>(line % n + 1) : -1);
  }
  return values;
}

tilefit_status factor(HostHandle& handle, std::vector<float>& values, Size n, std::vector<std::int32_t>& info) {
  return tilefit_potrf(&handle, TILEFIT_F32, TILEFIT_COLUMN_MAJOR, TILEFIT_LOWER, n,
                       tilefit_host_matrix(values.data(), n, n * n), tilefit_host_matrix(info.data(), 1, 0),
                       std::ssize(info), nullptr);
}

TEST_ON_EACH_DEVICE("a product on host memory is right and stays under a limit far below its operands") {
  constexpr Size limit = 64 << 10;
  const Remote remote(rig, limited_to(limit));
  const std::vector<GemmCase> cases{
      {.m = 200, .n = 152, .k = 168},
      {.m = 201, .n = 150, .k = 97, .transa = true, .alpha = 2, .beta = -1, .padding = 3, .offsets = {1, 2, 3}},
      {.m = 96, .n = 200, .k = 120, .transb = true, .row_major = true, .beta = 1},
      {.m = 16, .n = 16, .k = 4000},
      {.m = 24, .n = 24, .k = 24, .batch = 50, .shares_b = true, .beta = 1, .padding = 1},
      {.m = 96, .n = 96, .k = 96, .batch = 3, .interleaved = true},
      {.m = 200, .n = 200, .k = 0, .beta = 2},
      {.type = Type::f16, .m = 160, .n = 160, .k = 128}};
  remote.device->meter([&] {
    for (const GemmCase& gemm : cases) check_gemm(nullptr, remote.handle.get(), gemm);
  });
  CHECK(remote.device->peak <= limit);
  CHECK(remote.handle->memory_held() == remote.device->held);
}

TEST_ON_EACH_DEVICE("the first check of a kernel on host memory stays under the limit too") {
  constexpr Size limit = 1 << 20;
  const TemporaryFolder cache;
  const Remote remote(rig, limited_to(limit).cache(cache.path()));
  for (const Type type : {Type::f32, Type::f16})
    check_gemm(nullptr, remote.handle.get(), {.type = type, .m = 700, .n = 700, .k = 16});
  CHECK(!std::filesystem::is_empty(cache.path()));
  CHECK(remote.device->peak <= limit);
}

TEST_ON_EACH_DEVICE("a product on host memory may be larger than a buffer or than the memory that is free") {
  const Remote small_buffers(rig, plain_options().cache("").workspace_limit(0), 20000);
  check_gemm(nullptr, small_buffers.handle.get(), {.m = 200, .n = 152, .k = 168, .beta = 1});
  CHECK(small_buffers.device->largest_held() <= 20000);

  const Remote crowded(rig, plain_options().workspace_limit(0));
  crowded.device->available = 3 << 20;
  check_gemm(nullptr, crowded.handle.get(), {.m = 1200, .n = 1000, .k = 8});
}

TEST_ON_EACH_DEVICE("a batch of factorisations is cut to a limit and one that does not fit is refused untouched") {
  const Remote remote(rig, limited_to(64 << 10));
  std::vector<float> batch = minimum_matrices(32, 100);
  std::vector<std::int32_t> info(100, -1);
  batch[Size{70} * 32 * 32] = 0;
  REQUIRE(factor(*remote.handle, batch, 32, info) == TILEFIT_SUCCESS);
  CHECK(std::ranges::count(info, 0) == 99);
  CHECK(info[70] == 1);
  CHECK(std::count(batch.begin() + Size{71} * 32 * 32, batch.end(), 1) == 29 * 32 * 33 / 2);
  CHECK(std::ranges::count(batch, -1) == 100 * 32 * 31 / 2);

  std::vector<float> large = minimum_matrices(200, 1);
  info.resize(1);
  CHECK(factor(*remote.handle, large, 200, info) == TILEFIT_OUT_OF_MEMORY);
  CHECK(contains(tilefit_last_error(), "needs 160004 bytes on the device at once"));
  CHECK((large == minimum_matrices(200, 1)));
}

TEST_ON_EACH_DEVICE("large blocks move from pinned and from ordinary memory while others are multiplied") {
  constexpr Size m = 3000;
  constexpr Size ld = 3008;
  constexpr Size n = 2900;
  const Remote remote(rig);
  remote.handle->set_block_edge(Type::f32, 1500);
  std::vector<float> ordinary(ld * n);
  void* pinned = remote.handle->allocate_pinned(ld * n * 4);
  std::vector<float> line(m);
  std::iota(line.begin(), line.end(), 0.0F);
  const float one = 1;
  for (float* c : {ordinary.data(), static_cast<float*>(pinned)}) {
    for (Size at = 0; at < ld * n; ++at) c[at] = static_cast<float>(at % 1009);
    REQUIRE(tilefit_gemm(remote.handle.get(), TILEFIT_F32, TILEFIT_COLUMN_MAJOR, TILEFIT_NO_TRANS, TILEFIT_NO_TRANS, m,
                         n, 1, &one, tilefit_host_matrix(line.data(), m, 0), tilefit_host_matrix(line.data(), 1, 0),
                         &one, tilefit_host_matrix(c, ld, 0), 1, nullptr) == TILEFIT_SUCCESS);
    Size wrong = 0;
    for (Size at = 0; at < ld * n; ++at)
      wrong += c[at] != static_cast<float>(at % 1009 + (at % ld < m ? at % ld * (at / ld) : 0)) ? 1 : 0;
    CHECK(wrong == 0);
  }
  CHECK(tilefit_free_pinned(remote.handle.get(), pinned) == TILEFIT_SUCCESS);
  CHECK(tilefit_free_pinned(remote.handle.get(), ordinary.data()) == TILEFIT_INVALID_ARGUMENT);
}

TEST_ON_EACH_DEVICE("an output on host memory may be one of the inputs") {
  Handle handle = Handle::on_host_memory(rig.device().info().id, plain_options());
  const std::shared_ptr<float> ones = handle.allocate_pinned<float>(Size{96} * 96);
  std::fill_n(ones.get(), 96 * 96, 1.0F);
  const MatrixView<float> view = column_major(ones.get(), 96, 96);
  handle.gemm(1, view, view, 1, view);
  CHECK(std::count(ones.get(), ones.get() + Size{96} * 96, 97) == 96 * 96);
}

TEST_CASE("nothing is copied to a device that shares the host's memory") {
  const Handle handle = Handle::on_host_memory("cpu", plain_options().workspace_limit(0));
  check_gemm(nullptr, handle, {.m = 200, .n = 152, .k = 168, .beta = 1, .offsets = {1, 2, 3}});
  CHECK(handle.memory_held() == 0);
}

TEST_CASE("the size of the blocks is tuned only where there are transfers") {
  const std::atomic<double> interrupted_at = never;
  const Budget budget(now() + 600, interrupted_at);
  CHECK(!tune_block_edge(*make_host_handle("cpu", *plain_options().get()), Type::f32, budget));
  const Rig rig;
  const Size edge = tune_block_edge(*Remote(rig).handle, Type::f32, budget).value_or(0);
  CHECK((edge >= 256 && edge <= 4096));
  CHECK(TunedSettings({{"host_blocks_f32_edge", 300.0}}).block_edge(Type::f32) == 300);
}

// Storing a program makes PoCL load it once more, and before release 6 it aborts if that kernel is running.
TEST_CASE("a handle fills its cache with a kernel that another thread's handle keeps running") {
  constexpr Size n = 384;
  const std::vector<float> ones(n * n, 1);
  const auto is_right = [&](Handle& handle) {
    std::vector<float> c(n * n);
    handle.gemm(1, column_major(ones.data(), n, n), column_major(ones.data(), n, n), 0, column_major(c.data(), n, n));
    return std::ranges::count(c, n) == n * n;
  };
  Handle busy = Handle::on_host_memory("cpu", plain_options().cache(""));
  REQUIRE(is_right(busy));
  std::atomic<int> wrong = 0;
  std::jthread thread([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) wrong += is_right(busy) ? 0 : 1;
  });
  for (int round = 0; round < 12; ++round) {
    const TemporaryFolder cache;
    Handle fresh = Handle::on_host_memory("cpu", plain_options().cache(cache.path()));
    CHECK(is_right(fresh));
    CHECK_FALSE(std::filesystem::is_empty(cache.path()));
  }
  thread = {};
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace tilefit::test
