// Libraries that are loaded at run time, so that one binary starts with or without each of them.
#pragma once

#include <initializer_list>
#include <string>
#include <variant>

#include "base/error.hpp"

namespace tilefit {

// Never unloaded: drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  // Loads the first of the names that can be found. Throws Fault::no_device if none can.
  SharedLibrary(std::initializer_list<const char*> names);

  // Throws Fault::no_device if the library lacks the symbol.
  template <class Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol));
  }

  // The loaded file's name, with links followed.
  std::string file_name() const;

 private:
  void* address_of(const char* symbol) const;

  void* handle_ = nullptr;
};

// The process's one table of a library's functions. Loading is tried once, and each later call repeats its failure.
template <class Api>
const Api& loaded_once() {
  using Attempt = std::variant<Api, std::string>;
  // Never destroyed: an application may release its handles from a static destructor.
  static const Attempt* const attempt = []() -> const Attempt* {
    try {
      return new Attempt(std::in_place_type<Api>);
    } catch (const Error& error) {
      return new Attempt(error.what());
    }
  }();
  if (const Api* api = std::get_if<Api>(attempt)) return *api;
  throw Error(Fault::no_device, std::get<std::string>(*attempt));
}

// Declares a member that points at a function of `library`, typed and named as the vendor's header has it. The second
// macro sees the name after the header has renamed it to its current version.
#define TILEFIT_SYMBOL(name) TILEFIT_SYMBOL_AS_EXPANDED(name)
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that is being declared.
#define TILEFIT_SYMBOL_AS_EXPANDED(name) decltype(&::name) name = library.find<decltype(::name)>(#name)

}  // namespace tilefit
