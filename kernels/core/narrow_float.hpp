// The host's form of the 16-bit element types.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace tilefit {

// A sign, an exponent and `Digits` significant bits, of which the first is implied.
template <int Digits>
struct NarrowFloat {
  NarrowFloat() = default;

  // Rounds to the nearest, and a tie to even.
  explicit NarrowFloat(double value) : bits(std::signbit(value) ? sign : 0) {
    if (value == 0) return;
    if (!std::isfinite(value)) {
      bits |= static_cast<std::uint16_t>(infinity | (std::isnan(value) ? one_exponent / 2 : 0));
      return;
    }
    const int exponent = std::max(std::ilogb(value), 1 - bias);
    const auto units = static_cast<int>(std::nearbyint(std::scalbn(std::abs(value), Digits - 1 - exponent)));
    bits |= static_cast<std::uint16_t>(std::min((exponent + bias - 1) * one_exponent + units, int{infinity}));
  }

  explicit operator double() const {
    const int exponent = (bits & infinity) / one_exponent;
    const int fraction = bits % one_exponent;
    double size = std::scalbn(fraction + (exponent > 0 ? one_exponent : 0), std::max(exponent, 1) - bias - Digits + 1);
    if ((bits & infinity) == infinity) size = fraction == 0 ? INFINITY : NAN;
    return (bits & sign) != 0 ? -size : size;
  }

  static constexpr std::uint16_t sign = 0x8000;
  static constexpr std::uint16_t one_exponent = 1 << (Digits - 1);
  static constexpr std::uint16_t infinity = sign - one_exponent;
  static constexpr int bias = infinity / one_exponent / 2;

  std::uint16_t bits;
};

}  // namespace tilefit
