// Public calls on memory and values at the edge of what is allowed.
#include <doctest/doctest.h>
#include <sys/mman.h>

#include <complex>

#include "base/text.hpp"
#include "device/opencl/api.hpp"
#include "tests/support/gemm_case.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

TEST_ON_EACH_DEVICE("an output that is also an input is refused and blocks of one matrix work") {
  Handle handle = rig.handle();
  std::vector<float> values(1024, 1);
  const Size bytes = 4 * std::ssize(values);
  const Buffer buffer = rig.device().allocate(bytes);
  rig.queue().write(buffer.get(), 0, values.data(), bytes);
  const auto block = [&](Size row, Size column) { return rig.view<float>(buffer.get(), 4, 4, 8, row + 8 * column); };
  constexpr const char* refusal = "gemm: C is written, and has elements in common with gemm: A";
  CHECK_THROWS_WITH(handle.gemm(1, block(0, 0), block(4, 4), 0, block(0, 0)), refusal);
  CHECK_THROWS_WITH(handle.gemm(1, block(0, 0), block(0, 8), 0, block(3, 3)), refusal);
  if (!rig.is_cuda()) {
    const auto create = opencl::api().library.find<decltype(clCreateSubBuffer)>("clCreateSubBuffer");
    const cl_buffer_region region{2048, 256};
    const opencl::Owned<cl_mem> part(
        create(static_cast<cl_mem>(buffer.get()), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
    CHECK_THROWS_WITH(handle.gemm(1, block(0, 64), block(0, 0), 0, rig.view<float>(part.get(), 4, 4)), refusal);
  }
  handle.gemm(1, block(0, 0), block(0, 4), 0, block(4, 0));
  rig.queue().read(values.data(), buffer.get(), 0, bytes);
  CHECK(std::ranges::count(values, 4) == 16);
  CHECK(std::ranges::count(values, 1) == 1024 - 16);
}

template <class Real>
void check_quotients(Handle& handle) {
  using Complex = std::complex<Real>;
  using Limits = std::numeric_limits<Real>;
  const auto check = [&](Complex dividend, Complex divisor, Complex quotient) {
    INFO(dividend.real(), " ", dividend.imag(), " over ", divisor.real(), " ", divisor.imag());
    handle.trsm(TILEFIT_LEFT, TILEFIT_LOWER, TILEFIT_NON_UNIT, Complex(1), column_major(&divisor, 1, 1),
                column_major(&dividend, 1, 1));
    CHECK(std::abs(dividend.real() - quotient.real()) <= 4 * Limits::epsilon() * std::abs(quotient.real()));
    CHECK(std::abs(dividend.imag() - quotient.imag()) <= 4 * Limits::epsilon() * std::abs(quotient.real()));
  };
  const Real huge = Limits::max() / Real(3.4);
  const Real tiny = Limits::denorm_min();
  check({3 * huge, -Real(1.5) * huge}, {2 * huge, -huge}, 1.5);
  check({9 * tiny, -3 * tiny}, {6 * tiny, -2 * tiny}, 1.5);
  check({3 * tiny, tiny}, {tiny, 2 * tiny}, {1, -1});
  check({0, 3 * huge}, {0.5, 0.5}, {3 * huge, 3 * huge});
  check({3, 0}, {huge, huge}, {Real(1.5) / huge, Real(-1.5) / huge});
}

TEST_ON_EACH_DEVICE("a complex solve divides at both ends of the type's range") {
  Handle handle = Handle::on_host_memory(rig.device().info().id, plain_options());
  check_quotients<float>(handle);
  if (rig.device().info().has_f64) check_quotients<double>(handle);
}

TEST_ON_EACH_DEVICE("an input may lie in read-only pages") {
  constexpr Size n = 64;
  constexpr size_t bytes = n * n * sizeof(float);
  const std::shared_ptr<float> ones(
      static_cast<float*>(::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      [](float* first) { ::munmap(first, bytes); });
  std::fill_n(ones.get(), n * n, 1);
  REQUIRE(::mprotect(ones.get(), bytes, PROT_READ) == 0);
  std::vector<float> product(n * n);
  Handle::on_host_memory(rig.device().info().id, plain_options())
      .gemm(1, column_major(ones.get(), n, n), column_major(ones.get(), n, n), 0, column_major(product.data(), n, n));
  CHECK(std::ranges::count(product, n) == n * n);
}

TEST_ON_EACH_DEVICE("a prepared call with alpha = 0 compiles nothing") {
  const User user;
  Options options = plain_options();
  const Handle handle = rig.handle(options.cache(user.path("cache")));
  const auto cached_files = [&] {
    return std::distance(std::filesystem::recursive_directory_iterator(user.path("cache")), {});
  };
  GemmCall call({.m = 16, .n = 16, .k = 16, .alpha = 0, .beta = 2, .a = all(NAN)}, &rig);
  call.prepare(handle);
  CHECK(handle.explain().kernel != "");
  const auto prepared = cached_files();
  CHECK(call.enqueue(handle) == TILEFIT_SUCCESS);
  CHECK(call.mistake() == "");
  CHECK(cached_files() == prepared);
}

}  // namespace
}  // namespace tilefit::test
