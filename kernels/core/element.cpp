#include "kernels/core/element.hpp"

#include <fmt/format.h>

#include "embedded/kernels/common/element.cl.hpp"
#include "embedded/kernels/common/number.cl.hpp"

namespace tilefit {

Argument scalar_argument(Type type, Scalar value) {
  return with_element(arithmetic_of(type), [&]<class T>(T) { return Argument(element_from<T>(value)); });
}

Scalar read_scalar(Type type, const void* value) {
  return with_element(arithmetic_of(type), [&]<class T>(T number) {
    std::memcpy(&number, value, sizeof(T));
    return Scalar(static_cast<Wide<T>>(number));
  });
}

std::string_view element_source() { return embedded::kernels_common_element; }

std::string_view number_source() { return embedded::kernels_common_number; }

Source source_for(std::string_view name, Type type, std::span<const std::string_view> files) {
  Source source{.name = std::string(name), .files = {element_source()}};
  source.files.insert(source.files.end(), files.begin(), files.end());
  source.define(fmt::format("type_{}", name_of(real_of(type))), 1);
  if (is_complex(type)) source.define("complex", 1);
  return source;
}

}  // namespace tilefit
