#include "dispatch/preload/forwarding.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstdlib>
#include <new>

// The linker marks the ends of this library's image.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _etext[];  // NOLINT

namespace tilefit::preload {

// The loader's functions leave an error behind, which the program must not find.
const Binding& HostSymbol::bind(const void* caller, unsigned unloads) {
  const int error_before = errno;
  void* routine = find_(caller, name_);
  void* memory = std::malloc(sizeof(Binding));
  if (memory == nullptr) std::abort();
  auto* made = new (memory) Binding{code_around(caller), routine, unloads, bindings_.load()};
  while (!bindings_.compare_exchange_weak(made->next, made)) {
  }
  ::dlerror();
  errno = error_before;
  return *made;
}

bool Forwarder::is_own_code(const void* address) { return address >= __ehdr_start && address < _etext; }

}  // namespace tilefit::preload
