// Element types, as the host and the kernels see them.
#pragma once

#include <complex>

#include "device/compiler.hpp"
#include "kernels/core/narrow_float.hpp"
#include "kernels/core/problem.hpp"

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

constexpr bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }
// The type of an element's parts.
constexpr Type real_of(Type type) { return type == Type::c32 ? Type::f32 : type == Type::c64 ? Type::f64 : type; }
constexpr int parts_of(Type type) { return is_complex(type) ? 2 : 1; }
// The real operations in one of the type's, within a sum of products.
constexpr int operations_in(Type type) { return parts_of(type) * parts_of(type); }
constexpr Trans adjoint_in(Type type) { return is_complex(type) ? Trans::conjugate : Trans::transpose; }

// Calls `function` with a value of the host's type for these elements.
template <class Function>
decltype(auto) with_element(Type type, Function&& function) {
  if (type == Type::f32) return function(float{});
  if (type == Type::f16) return function(NarrowFloat<digits_of(Type::f16)>{});
  if (type == Type::bf16) return function(NarrowFloat<digits_of(Type::bf16)>{});
  if (type == Type::c32) return function(std::complex<float>{});
  if (type == Type::c64) return function(std::complex<double>{});
  return function(double{});
}

template <class T>
concept ComplexElement = requires(T value) {
  value.imag();
};

// What holds any value of an element.
template <class T>
using Wide = std::conditional_t<ComplexElement<T>, Scalar, double>;

// A real element drops the imaginary part.
template <class T>
T element_from(Scalar value) {
  if constexpr (ComplexElement<T>) return static_cast<T>(value);
  if constexpr (!ComplexElement<T>) return static_cast<T>(value.real());
}

Argument scalar_argument(Type type, Scalar value);
Scalar read_scalar(Type type, const void* value);

// A source that has the definitions of element.cl before `files`.
Source source_for(std::string_view name, Type type, std::span<const std::string_view> files);
std::string_view element_source();
// For the first of `files`, in a kernel that takes complex types too.
std::string_view number_source();

}  // namespace tilefit
