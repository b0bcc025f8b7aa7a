// The routines that the program would have called without us.
#pragma once

#include <atomic>

#include "dispatch/blas/loader.hpp"

namespace tilefit::blas {

// What a symbol means to the code of one library.
struct Binding {
  CodeRange callers;
  const char* symbol;
  void* routine;  // Null if the host has none.
  unsigned unloads;
  const Binding* next;
  mutable std::atomic<int> integer_bits = 0;  // Until someone asks.
};

// Plug-ins that are loaded privately, as Python's are, may each have a BLAS of their own.
class HostSymbol {
 public:
  explicit constexpr HostSymbol(const char* name) : name_(name) {}

  const Binding& binding_for(const void* caller) {
    const Binding* latest = bindings_.load(std::memory_order_acquire);
    const unsigned unloads = count_of_unloads();
    for (const Binding* known = latest; known != nullptr && known->unloads == unloads; known = known->next) {
      if (known->callers.contains(caller)) return *known;
    }
    return bind(caller, unloads);
  }

 private:
  const Binding& bind(const void* caller, unsigned unloads);

  const char* name_;
  std::atomic<const Binding*> bindings_ = nullptr;  // Never freed: another thread may be reading one.
};

// Whether the routine's library takes 64-bit integers under the usual names. One that does not show is taken not to.
bool has_wide_integers(const Binding& binding);

// Calls the program's xerbla_, else the host's. `position` counts from 1.
void report_argument(const char* symbol, int position);

// The host's routines call ours in turn, and those calls go straight back. This is the thread's outermost call of the
// host. An error handler may leave it by an exception or a longjmp, so its frame tells whether it still runs.
struct HostCall {
  const void* frame = nullptr;
  const void* routine = nullptr;

  static HostCall& current() {
    [[gnu::tls_model("initial-exec")]] thread_local constinit HostCall call;
    return call;
  }
  bool encloses(const void* other_frame) const { return other_frame < frame; }
};

}  // namespace tilefit::blas
