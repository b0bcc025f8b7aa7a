// Sends each call to the device, or on to the host with its arguments untouched.
#pragma once

#include "dispatch/blas/host.hpp"
#include "dispatch/blas/request.hpp"

namespace tilefit::blas {

// One call of an exported routine. Make it within that routine, whose return address it takes.
class Route {
 public:
  explicit Route(const void* caller = __builtin_return_address(0)) : caller_(caller) {
    // A host's routine that ends by jumping to ours leaves our own return address.
    if (is_within_host_ && is_own_code(caller_)) caller_ = HostCall::current().routine;
  }

  // `make_request` is called only for a call that may be taken. `largest_size` has the lower halves of the sizes.
  template <class MakeRequest, class... Arguments>
  void run(HostSymbol& symbol, std::int64_t largest_size, MakeRequest make_request, Arguments... arguments) const {
    const Binding& binding = symbol.binding_for(caller_);
    if (binding.routine == nullptr) return serve(make_request());
    if (!is_within_host_ && is_worth_offering(largest_size) && is_taken(make_request(), binding)) return;
    call_host(binding, arguments...);
  }

 private:
  template <class... Arguments>
  void call_host(const Binding& binding, Arguments... arguments) const {
    HostCall& current = HostCall::current();
    const HostCall outer = is_within_host_ ? current : HostCall{};
    current = {is_within_host_ ? outer.frame : this, binding.routine};
    reinterpret_cast<void (*)(Arguments...)>(binding.routine)(arguments...);
    current = outer;
  }

  static bool is_own_code(const void* address);
  static bool is_worth_offering(std::int64_t largest_size);
  bool is_taken(const Request& request, const Binding& binding) const;
  // For a call that the host has no routine for in the form in which it came.
  void serve(const Request& request) const;
  void call_fortran(const Request& x, const Binding& binding) const;
  void call_trsv(const Request& x, const Binding& binding) const;

  const void* caller_;
  bool is_within_host_ = HostCall::current().encloses(this);
};

HostSymbol& fortran_symbol(Routine routine, Precision precision);

}  // namespace tilefit::blas
