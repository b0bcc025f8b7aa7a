// Element types, as the host and the kernels see them.
#pragma once

#include <complex>

#include "device/compiler.hpp"
#include "kernels/narrow_float.hpp"
#include "kernels/problem.hpp"

namespace tilefit {

// Holds alpha and beta of any type exactly.
using Scalar = std::complex<double>;

// Repeated, it is a NaN in every element type. It marks memory that a kernel must not use or change.
constexpr std::uint8_t poison_byte = 0xff;

// In memory.
constexpr int bytes_of(Type type) { return std::array{4, 8, 8, 16, 2, 2}[static_cast<size_t>(type)]; }

// The type that sums, alpha and beta have.
constexpr Type arithmetic_of(Type type) { return type == Type::f16 || type == Type::bf16 ? Type::f32 : type; }

constexpr bool needs_f64(Type type) { return type == Type::f64 || type == Type::c64; }
// Significant bits in memory.
constexpr int digits_of(Type type) { return std::array{24, 53, 24, 53, 11, 8}[static_cast<size_t>(type)]; }
constexpr double epsilon_of(Type type) { return 2 / static_cast<double>(std::uint64_t{1} << digits_of(type)); }

// Throws Fault::unsupported for a type that has no kernels.
void require_kernels_for(Type type);

// Calls `function` with a value of the host's type for these elements.
template <class Function>
decltype(auto) with_element(Type type, Function&& function) {
  if (type == Type::f32) return function(float{});
  if (type == Type::f16) return function(NarrowFloat<digits_of(Type::f16)>{});
  if (type == Type::bf16) return function(NarrowFloat<digits_of(Type::bf16)>{});
  require_kernels_for(type);
  return function(double{});
}

Argument scalar_argument(Type type, Scalar value);
Scalar read_scalar(Type type, const void* value);

// A source that has the definitions of element.cl before `files`.
Source source_for(std::string_view name, Type type, std::span<const std::string_view> files);
std::string_view element_source();

}  // namespace tilefit
