// Finds the definition that the dynamic loader would have given a caller, had the drop-in not been there.
#pragma once

#include <cstdint>

namespace tilefit::preload {

// The addresses of one library's code.
struct CodeRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  bool contains(const void* address) const { return reinterpret_cast<std::uintptr_t>(address) - begin < end - begin; }
};

// Generated code belongs to no library, and gets a range of its own.
CodeRange code_around(const void* address);

// Null if the caller's libraries have none.
void* definition_for(const void* caller, const char* symbol);
// For a caller that has none: that of any library that is loaded.
void* any_definition(const char* symbol);
// It loads the library for good.
void* definition_in(const char* library, const char* symbol);
// In the library that holds the address, or those that it needs.
void* definition_beside(const void* address, const char* symbol);
// Whether the library that holds the address defines the symbol itself.
bool is_defined_with(const void* address, const char* symbol);

// Grows when a library may have been unloaded. That takes a `dlclose` of our own, which calls the second function.
unsigned count_of_unloads();
int close_and_count(void* handle);

// Loads the libtilefit that lies beside this library. Null, with a message, if that fails.
void* find_in_libtilefit(const char* symbol);

}  // namespace tilefit::preload
