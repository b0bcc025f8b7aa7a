// The host's form of the floats of 8 and 16 bits.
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

// The Open Compute Project's E4M3. It has no infinity: its largest pattern is NaN, and the others are numbers.
struct Float8 {
  Float8() = default;

  // Rounds to the nearest, and a tie to even. What is too large becomes NaN.
  explicit Float8(double value) : bits(std::signbit(value) ? sign : 0) {
    const double size = std::abs(value) < 480 ? std::abs(value) : 480;
    const int exponent = size == 0 ? -6 : std::max(std::ilogb(size), -6);
    bits |= static_cast<std::uint8_t>((exponent + 6) * 8 + std::nearbyint(std::scalbn(size, 3 - exponent)));
  }

  explicit operator double() const {
    const int exponent = bits % sign / 8;
    const double size = std::scalbn(bits % 8 + (exponent > 0 ? 8 : 0), std::max(exponent, 1) - 10);
    return bits % sign == sign - 1 ? NAN : (bits & sign) != 0 ? -size : size;
  }

  static constexpr std::uint8_t sign = 0x80;

  std::uint8_t bits;
};

}  // namespace tilefit
