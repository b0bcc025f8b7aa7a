#include "dispatch/blas/host.hpp"

#include <dlfcn.h>
#include <tilefit/tilefit.h>

#include <array>
#include <bit>
#include <cstdio>

namespace tilefit::blas {

using namespace preload;

void* host_routine(const void* caller, const char* symbol) {
  void* found = caller != nullptr ? definition_for(caller, symbol) : nullptr;
  if (found == nullptr) found = any_definition(symbol);
  for (const char* library : {"libblas.so.3", "liblapack.so.3", "libopenblas.so.0"}) {
    if (found == nullptr) found = definition_in(library, symbol);
  }
  return found;
}

HostSymbol& fortran_symbol(Routine routine, Precision precision, Naming naming) {
#define SYMBOL(routine, letter, name, naming, prefix, suffix) \
  HostSymbol(#prefix #letter #name "_" #suffix, host_routine),
  static constinit std::array<HostSymbol, size_t{4} * precision_count * routine_count> symbols{FOR_EACH_SYMBOL(SYMBOL)};
#undef SYMBOL
  return symbols[(static_cast<int>(naming) * precision_count + static_cast<int>(precision)) * routine_count +
                 static_cast<int>(routine)];
}

// dscal gets a count whose lower half is 1, and which is negative as a whole: only a library of 32 bits scales.
bool has_wide_integers(const Binding& binding, Naming naming) {
  static_assert(std::endian::native == std::endian::little);
  if (naming != Naming::plain) return naming != Naming::scipy;
  if (binding.trait == 0) {
    void* scale = binding.routine != nullptr ? definition_beside(binding.routine, "dscal_") : nullptr;
    if (scale == nullptr) scale = definition_for(std::bit_cast<const void*>(binding.callers.begin), "dscal_");
    const std::int64_t count = INT64_MIN + 1;
    const std::int64_t step = 1;
    const double factor = 2;
    double value = 1;
    using Scale = void(const void*, const double*, double*, const void*);
    if (scale != nullptr) reinterpret_cast<Scale*>(scale)(&count, &factor, &value, &step);
    binding.trait = scale != nullptr && value == 1 ? 64 : 32;
    ::dlerror();
  }
  return binding.trait == 64;
}

void report_argument(const Request& request, std::int64_t position) {
  const char* symbol = fortran_symbol(request.routine, request.precision, Naming::plain).name();
  std::array<char, 6> name{' ', ' ', ' ', ' ', ' ', ' '};
  for (size_t i = 0; symbol[i] != '_'; ++i) name[i] = static_cast<char>(symbol[i] - 'a' + 'A');
  void* found = ::dlsym(RTLD_DEFAULT, "xerbla_");
  if (found == nullptr) found = host_routine(nullptr, "xerbla_");
  if (found != nullptr)
    return reinterpret_cast<void (*)(const char*, const void*, size_t)>(found)(name.data(), &position, name.size());
  std::fprintf(stderr, "tilefit: argument %d of %s is illegal\n", static_cast<int>(position), symbol);
}

}  // namespace tilefit::blas

// Another library may be loaded where this one was, with another BLAS.
extern "C" TILEFIT_API int dlclose(void* handle) noexcept { return tilefit::preload::close_and_count(handle); }
