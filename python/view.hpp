// An array as DLPack describes it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <array>
#include <numeric>
#include <vector>

namespace tilefit::python {

namespace nb = nanobind;
using Size = std::int64_t;

// Empty for a type that no operand has.
inline const char* name_of(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  static constexpr std::array<std::tuple<Code, int, const char*>, 9> known{{{Code::Float, 32, "f32"},
                                                                            {Code::Float, 64, "f64"},
                                                                            {Code::Float, 16, "f16"},
                                                                            {Code::Bfloat, 16, "bf16"},
                                                                            {Code::Complex, 64, "c32"},
                                                                            {Code::Complex, 128, "c64"},
                                                                            {Code::Float8_E4M3FN, 8, "e4m3"},
                                                                            {Code::Int, 8, "i8"},
                                                                            {Code::Int, 32, "i32"}}};
  for (const auto& [code, bits, name] : known) {
    if (type == nb::dlpack::dtype{static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(bits), 1}) return name;
  }
  return "";
}

// It keeps the array's memory alive.
class View {
 public:
  View() = default;
  explicit View(nb::ndarray<nb::ro> array) : array_(std::move(array)) {}

  const std::byte* data() const { return static_cast<const std::byte*>(array_.data()); }

  // All that a plan depends on.
  nb::tuple signature() const {
    return nb::make_tuple(name_of(array_.dtype()), device(), counts(array_.shape_ptr()), counts(array_.stride_ptr()),
                          align());
  }

  // The same, sooner, for a key.
  void append_signature(std::vector<Size>& key) const {
    const nb::dlpack::dtype type = array_.dtype();
    key.insert(key.end(), {type.code, type.bits, device(), align(), static_cast<Size>(array_.ndim())});
    key.insert(key.end(), array_.shape_ptr(), array_.shape_ptr() + array_.ndim());
    key.insert(key.end(), array_.stride_ptr(), array_.stride_ptr() + array_.ndim());
  }

  // By the spans from the first to the last element, for strides that are not negative.
  bool overlaps(const View& other) const { return data() < other.end() && other.data() < end(); }

  // The number of a CUDA device, or -1 for the host.
  int device() const {
    const int type = array_.device_type();
    if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return -1;
    if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) return array_.device_id();
    throw nb::type_error("tilefit takes arrays in host memory or on a CUDA device");
  }

 private:
  Size align() const { return std::gcd(reinterpret_cast<std::intptr_t>(data()), 16); }

  const std::byte* end() const {
    if (array_.size() == 0) return data();
    Size last = 0;
    for (size_t i = 0; i < array_.ndim(); ++i) last += (array_.shape_ptr()[i] - 1) * array_.stride(i);
    return data() + (last + 1) * static_cast<Size>(array_.itemsize());
  }

  nb::tuple counts(const Size* first) const {
    auto all = nb::steal<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(array_.ndim())));
    if (!all.is_valid()) throw nb::python_error();
    for (size_t i = 0; i < array_.ndim(); ++i)
      PyTuple_SetItem(all.ptr(), static_cast<Py_ssize_t>(i), nb::int_(first[i]).release().ptr());
    return all;
  }

  nb::ndarray<nb::ro> array_;
};

}  // namespace tilefit::python
