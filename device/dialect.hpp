// What a back end adds to a kernel's own source. It is known without a device, so that any stored kernel can be
// compared with today's.
#pragma once

#include <array>
#include <string_view>

namespace tilefit {

struct Dialect {
  std::string_view backend;
  std::string_view prelude;
  // Its compiler's options, each of which a device gets if it has them.
  std::string_view usual_options;
  std::string_view rounding_option;
  std::string_view spill_report_option;
  std::string_view register_cap_option;  // The number follows.
};

extern const Dialect cuda_dialect;
extern const Dialect opencl_dialect;
inline constexpr std::array dialects{&cuda_dialect, &opencl_dialect};

}  // namespace tilefit
