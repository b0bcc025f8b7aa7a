#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace tilefit {

SharedLibrary::SharedLibrary(std::initializer_list<const char*> names) {
  std::string first_failure;
  for (const char* name : names) {
    handle_ = ::dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (first_failure.empty()) first_failure = ::dlerror();
  }
  throw Error(Fault::no_device, first_failure);
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = ::dlsym(handle_, symbol);
  if (address == nullptr) fail(Fault::no_device, "{} has no function {}", file_name(), symbol);
  return address;
}

std::string SharedLibrary::file_name() const {
  link_map* map = nullptr;
  if (::dlinfo(handle_, RTLD_DI_LINKMAP, &map) != 0) return "a library";
  std::error_code ignored;
  return std::filesystem::weakly_canonical(map->l_name, ignored).filename();
}

}  // namespace tilefit
