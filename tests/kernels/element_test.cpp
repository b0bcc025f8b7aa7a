// The 16-bit types, on the host and in kernels.
#include <doctest/doctest.h>

#include "tests/support/gemm_case.hpp"

namespace tilefit::test {
namespace {

using Half = NarrowFloat<digits_of(Type::f16)>;
using Brain = NarrowFloat<digits_of(Type::bf16)>;

TEST_CASE("the host's 16-bit floats have their formats' bits and round ties to even") {
  for (const auto& [value, bits] : {std::pair(1.0, 0x3c00),
                                    {-2.5, 0xc100},
                                    {65504, 0x7bff},
                                    {65520, 0x7c00},
                                    {0x1p-24, 1},
                                    {0x1p-25, 0},
                                    {0x1p-14, 0x400},
                                    {2049, 0x6800},
                                    {2051, 0x6802},
                                    {1e300, 0x7c00}}) {
    CHECK(Half(value).bits == bits);
  }
  for (const auto& [value, bits] : {std::pair(1.0, 0x3f80), {257, 0x4380}, {259, 0x4382}, {-0x1p127, 0xff00}}) {
    CHECK(Brain(value).bits == bits);
  }
  for (int bits = 0; bits < 0x10000; ++bits) {
    Half half;
    half.bits = static_cast<std::uint16_t>(bits);
    const auto value = static_cast<double>(half);
    REQUIRE(((bits & 0x7fff) > 0x7c00 ? std::isnan(value) : Half(value).bits == bits));
  }
}

TEST_ON_EACH_DEVICE("a 16-bit result is rounded as the host rounds it") {
  const Handle handle = rig.handle();
  // The products of all pairs of integers to 200 have every kind of tie, and the small alpha makes halves subnormal.
  for (const Type type : {Type::f16, Type::bf16}) {
    for (const double alpha : {1.0, 0x1p-30}) {
      check_gemm(&rig, handle,
                 {.type = type,
                  .m = 200,
                  .n = 200,
                  .k = 32,
                  .alpha = alpha,
                  .a = [](Size i, Size p, Size) { return p == 0 ? static_cast<double>(i) : 0; },
                  .b = [](Size, Size j, Size) { return -static_cast<double>(j); }});
    }
  }
}

}  // namespace
}  // namespace tilefit::test
