// Whether a library is on this machine. It asks the loader and none of our adapters, so that a broken one fails its
// test.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <initializer_list>

namespace tilefit::test {

inline bool is_installed(std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [](const char* name) { return ::dlopen(name, RTLD_LAZY | RTLD_LOCAL) != nullptr; });
}

inline bool has_nvrtc() { return is_installed({"libnvrtc.so.13", "libnvrtc.so.12"}); }
inline bool has_cublas() { return is_installed({"libcublas.so.13", "libcublas.so.12"}); }
inline bool has_cublaslt() { return is_installed({"libcublasLt.so.13", "libcublasLt.so.12"}); }
inline bool has_cusolver() { return is_installed({"libcusolver.so.12", "libcusolver.so.11"}); }

}  // namespace tilefit::test
