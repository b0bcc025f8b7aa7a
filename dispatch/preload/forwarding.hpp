// The routines that the program would have called without us, and the way to them.
#pragma once

#include <atomic>

#include "dispatch/preload/loader.hpp"

namespace tilefit::preload {

// What a symbol means to the code of one library.
struct Binding {
  CodeRange callers;
  void* routine;  // Null if the host has none.
  unsigned unloads;
  const Binding* next;
  mutable std::atomic<int> trait = 0;  // What a drop-in has found out about the two libraries; 0 until it asks.
};

// Plug-ins that are loaded privately, as Python's are, may each have a library of their own.
class HostSymbol {
 public:
  using Find = void* (*)(const void* caller, const char* symbol);

  constexpr HostSymbol(const char* name, Find find) : name_(name), find_(find) {}

  const char* name() const { return name_; }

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
  Find find_;
  std::atomic<const Binding*> bindings_ = nullptr;  // Never freed: another thread may be reading one.
};

// One call of an exported routine. Make it within that routine, and give it the return address.
class Forwarder {
 public:
  // A host's routine that ends by jumping to ours leaves our own return address.
  explicit Forwarder(const void* caller)
      : caller_(is_within_host_ && is_own_code(caller) ? HostCall::current().routine : caller) {
    if (!is_within_host_) HostCall::current() = {};  // One that a longjmp left is over, and must not hide deeper calls.
  }
  Forwarder(const Forwarder&) = delete;
  Forwarder& operator=(const Forwarder&) = delete;

  const void* caller() const { return caller_; }
  // The host's routines call ours in turn, and those calls go straight back.
  bool is_within_host() const { return is_within_host_; }

  template <class Result = void, class... Arguments>
  Result call_host(const Binding& binding, Arguments... arguments) const {
    HostCall& current = HostCall::current();
    const struct Restore {
      HostCall outer;
      ~Restore() { HostCall::current() = outer; }
    } restore{current};
    current = {is_within_host_ ? restore.outer.frame : this, binding.routine};
    return reinterpret_cast<Result (*)(Arguments...)>(binding.routine)(arguments...);
  }

 private:
  // The thread's outermost call of the host. An error handler may leave it by an exception or a longjmp, so its frame
  // tells whether it still runs.
  struct HostCall {
    const void* frame;
    const void* routine;

    static HostCall& current() {
      [[gnu::tls_model("initial-exec")]] thread_local constinit HostCall call{};
      return call;
    }
  };

  static bool is_own_code(const void* address);

  bool is_within_host_ = this < HostCall::current().frame;
  const void* caller_;
};

}  // namespace tilefit::preload
