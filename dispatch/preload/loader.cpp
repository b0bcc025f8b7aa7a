#include "dispatch/preload/loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdio>
#include <cstring>
#include <span>

namespace tilefit::preload {
namespace {

// The program or a library.
struct Object {
  int place = -1;  // In the order of loading; negative for none.
  const char* path = "";
  std::uintptr_t base = 0;
  std::span<const ElfW(Phdr)> segments;

  explicit operator bool() const { return place >= 0; }

  CodeRange segment_around(const void* address) const {
    for (const ElfW(Phdr) & segment : segments) {
      const CodeRange range{base + segment.p_vaddr, base + segment.p_vaddr + segment.p_memsz};
      if (segment.p_type == PT_LOAD && range.contains(address)) return range;
    }
    return {};
  }

  // Whether `accepts` holds for one of the names in its dynamic section that have this tag.
  template <class Accepts>
  bool has_name(ElfW(Sxword) tag, Accepts accepts) const {
    const ElfW(Dyn)* entries = nullptr;
    for (const ElfW(Phdr) & segment : segments) {
      if (segment.p_type == PT_DYNAMIC) entries = std::bit_cast<const ElfW(Dyn)*>(base + segment.p_vaddr);
    }
    std::uintptr_t texts = 0;
    for (const ElfW(Dyn)* entry = entries; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      // The loader has made it an address, unless the section is read-only.
      if (entry->d_tag == DT_STRTAB) texts = entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0);
    }
    for (const ElfW(Dyn)* entry = entries; texts != 0 && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag && accepts(std::bit_cast<const char*>(texts + entry->d_un.d_val))) return true;
    }
    return false;
  }

  bool needs(const Object& other) const {
    return has_name(DT_NEEDED, [&](const char* needed) {
      return std::strcmp(::basename(needed), ::basename(other.path)) == 0 ||
             other.has_name(DT_SONAME, [&](const char* name) { return std::strcmp(needed, name) == 0; });
    });
  }
};

template <class Accepts>
Object first_object(Accepts accepts) {
  struct Search {
    Accepts& accepts;
    Object object;
  } search{accepts};
  const auto visit = [](dl_phdr_info* info, size_t /*size*/, void* data) {
    Search& state = *static_cast<Search*>(data);
    state.object = {state.object.place + 1, info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}};
    return state.accepts(state.object) ? 1 : 0;
  };
  return ::dl_iterate_phdr(visit, &search) != 0 ? search.object : Object{};
}

Object object_at(const void* address) {
  return first_object([&](const Object& object) { return object.segment_around(address).contains(address); });
}

Object own_object() { return object_at(reinterpret_cast<const void*>(own_object)); }

// The one whose loading brought this one in. Symbols are looked up in it and in all that it needs.
Object root_of(const Object& object) {
  const Object parent =
      first_object([&](const Object& other) { return other.place < object.place && other.needs(object); });
  return parent ? root_of(parent) : object;
}

std::atomic<unsigned>& unloads() {
  static constinit std::atomic<unsigned> count = 0;
  return count;
}

int close_library(void* handle) { return reinterpret_cast<int (*)(void*)>(::dlsym(RTLD_NEXT, "dlclose"))(handle); }

// Unless this library comes first for all, it does not learn of unloads. What it has looked into then stays loaded.
bool sees_unloads() { return object_at(::dlsym(::dlopen(nullptr, RTLD_LAZY), "dlclose")).place == own_object().place; }

// Never our own.
void* look_up(const char* path, const char* symbol, int loading = RTLD_NOLOAD) {
  void* handle = ::dlopen(path, RTLD_LAZY | RTLD_LOCAL | loading);
  if (handle == nullptr) return nullptr;
  void* found = ::dlsym(handle, symbol);
  if (loading == RTLD_NOLOAD && sees_unloads()) close_library(handle);
  return found != nullptr && object_at(found).place != own_object().place ? found : nullptr;
}

}  // namespace

CodeRange code_around(const void* address) {
  const auto alone = reinterpret_cast<std::uintptr_t>(address);
  const Object object = object_at(address);
  return object ? object.segment_around(address) : CodeRange{alone, alone + 1};
}

// A library that all can see comes first, unless it came too late: after the caller and its own definition.
void* definition_for(const void* caller, const char* symbol) {
  const Object object = object_at(caller);
  void* local = object ? look_up(root_of(object).path, symbol) : nullptr;
  void* global = ::dlsym(RTLD_NEXT, symbol);
  if (local == nullptr || global == nullptr) return local != nullptr ? local : global;
  const int place = object_at(global).place;
  return place > object.place && place > object_at(local).place ? local : global;
}

// Each name is copied, as another thread may unload its library.
void* any_definition(const char* symbol) {
  std::array<char, 1024> path{};
  for (int place = 1; first_object([&](const Object& object) {
         return object.place == place && std::snprintf(path.data(), path.size(), "%s", object.path) >= 0;
       });
       ++place) {
    if (void* found = look_up(path.data(), symbol)) return found;
  }
  return nullptr;
}

void* definition_in(const char* library, const char* symbol) { return look_up(library, symbol, 0); }

void* definition_beside(const void* address, const char* symbol) { return look_up(object_at(address).path, symbol); }

bool is_defined_with(const void* address, const char* symbol) {
  const void* found = definition_beside(address, symbol);
  return found != nullptr && object_at(found).place == object_at(address).place;
}

unsigned count_of_unloads() { return unloads().load(std::memory_order_acquire); }

int close_and_count(void* handle) {
  ++unloads();
  const int status = close_library(handle);
  ++unloads();
  return status;
}

// The program may have changed its folder since a relative path was preloaded, but the loader has noted the origin.
void* find_in_libtilefit(const char* symbol) {
  void* handle = ::dlopen("$ORIGIN/" TILEFIT_LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) handle = ::dlopen(TILEFIT_LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
  void* found = handle != nullptr ? ::dlsym(handle, symbol) : nullptr;
  if (found == nullptr) std::fprintf(stderr, "tilefit: nothing is offloaded: %s\n", ::dlerror());
  return found;
}

}  // namespace tilefit::preload
