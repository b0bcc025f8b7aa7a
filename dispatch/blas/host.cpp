#include "dispatch/blas/host.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "device/error.hpp"
#include "device/shared_library.hpp"
#include "device/text.hpp"

namespace tilefit::blas {

// A library that was loaded privately, as Python does, is not among the next ones; but its name finds it.
void* find_on_host(const std::string& symbol) noexcept {
  if (void* next = next_definition(symbol.c_str())) return next;
  for (const char* name : {"libblas.so.3", "liblapack.so.3", "libopenblas.so.0"}) {
    try {
      return SharedLibrary{name}.find<void>(symbol.c_str());
    } catch (const Error&) {
      // Another may have it.
    }
  }
  return nullptr;
}

void report_argument(std::string_view routine, int position) noexcept {
  const std::string name = upper_case(fmt::format("{:<6}", routine));
  void* found = first_definition("xerbla_");
  if (found == nullptr) found = find_on_host("xerbla_");
  if (found != nullptr) {
    return reinterpret_cast<void (*)(const char*, const int*, size_t)>(found)(name.data(), &position, name.size());
  }
  std::fputs(fmt::format("tilefit: argument {} of {} is illegal\n", position, routine).c_str(), stderr);
}

}  // namespace tilefit::blas
