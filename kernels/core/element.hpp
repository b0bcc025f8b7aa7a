// Element types, as the host and the kernels see them.
#pragma once

#include <complex>

#include "device/compiler.hpp"
#include "kernels/core/narrow_float.hpp"
#include "kernels/core/problem.hpp"

namespace tilefit {

// Holds alpha and beta of any type exactly.
using Scalar = std::complex<double>;

// Repeated, it is a NaN in every type but the integers. It marks memory that a kernel must not use or change.
constexpr std::uint8_t poison_byte = 0xff;

// Calls `function` with a value of the host's type for these elements.
template <class Function>
decltype(auto) with_element(Type type, Function&& function) {
  if (type == Type::f32) return function(float{});
  if (type == Type::f16) return function(NarrowFloat<digits_of(Type::f16)>{});
  if (type == Type::bf16) return function(NarrowFloat<digits_of(Type::bf16)>{});
  if (type == Type::e4m3) return function(Float8{});
  if (type == Type::i8) return function(std::int8_t{});
  if (type == Type::i32) return function(std::int32_t{});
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
