#include "kernels/element.hpp"

#include "device/error.hpp"
#include "embedded/kernels/element.cl.hpp"

namespace tilefit {

void require_kernels_for(Type type) {
  if (type == Type::c32 || type == Type::c64) {
    fail(Fault::unsupported, "this release has no {} kernels; use f32, f64, f16 or bf16", name_of(type));
  }
}

Argument scalar_argument(Type type, Scalar value) {
  return with_element(arithmetic_of(type), [&]<class T>(T) { return Argument(static_cast<T>(value.real())); });
}

Scalar read_scalar(Type type, const void* value) {
  return with_element(arithmetic_of(type), [&]<class T>(T number) {
    std::memcpy(&number, value, sizeof(T));
    return Scalar(static_cast<double>(number));
  });
}

std::string_view element_source() { return embedded::kernels_element; }

Source source_for(std::string_view name, Type type, std::span<const std::string_view> files) {
  require_kernels_for(type);
  Source source{.name = std::string(name), .files = {element_source()}};
  source.files.insert(source.files.end(), files.begin(), files.end());
  source.define(fmt::format("type_{}", name_of(type)), 1);
  return source;
}

}  // namespace tilefit
