#include "dispatch/blas/host.hpp"

#include <dlfcn.h>

#include <array>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace tilefit::blas {

// The loader's functions leave an error behind, which the program must not find.
const Binding& HostSymbol::bind(const void* caller, unsigned unloads) {
  const int error_before = errno;
  void* routine = definition_for(caller, name_);
  if (routine == nullptr) routine = any_definition(name_);
  void* memory = std::malloc(sizeof(Binding));
  if (memory == nullptr) std::abort();
  auto* made = new (memory) Binding{code_around(caller), name_, routine, unloads, bindings_.load()};
  while (!bindings_.compare_exchange_weak(made->next, made)) {
  }
  ::dlerror();
  errno = error_before;
  return *made;
}

// dscal gets a count whose lower half is 1, and which is negative as a whole: only a library of 32 bits scales.
bool has_wide_integers(const Binding& binding) {
  static_assert(std::endian::native == std::endian::little);
  if (binding.integer_bits == 0) {
    void* scale = definition_beside(binding.routine, "dscal_");
    if (scale == nullptr) scale = definition_for(std::bit_cast<const void*>(binding.callers.begin), "dscal_");
    const std::int64_t count = INT64_MIN + 1;
    const std::int64_t step = 1;
    const double factor = 2;
    double value = 1;
    using Scale = void(const void*, const double*, double*, const void*);
    if (scale != nullptr) reinterpret_cast<Scale*>(scale)(&count, &factor, &value, &step);
    binding.integer_bits = scale != nullptr && value == 1 ? 64 : 32;
    ::dlerror();
  }
  return binding.integer_bits == 64;
}

void report_argument(const char* symbol, int position) {
  std::array<char, 6> name{' ', ' ', ' ', ' ', ' ', ' '};
  for (size_t i = 0; symbol[i] != '_'; ++i) name[i] = static_cast<char>(symbol[i] - 'a' + 'A');
  void* found = ::dlsym(RTLD_DEFAULT, "xerbla_");
  if (found == nullptr) found = any_definition("xerbla_");
  if (found != nullptr)
    return reinterpret_cast<void (*)(const char*, const int*, size_t)>(found)(name.data(), &position, name.size());
  std::fprintf(stderr, "tilefit: argument %d of %s is illegal\n", position, symbol);
}

}  // namespace tilefit::blas
