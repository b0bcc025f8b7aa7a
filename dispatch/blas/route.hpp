// Sends each call to the device, or on to the host with its arguments untouched.
#pragma once

#include "dispatch/blas/host.hpp"

namespace tilefit::blas {

// Reads a program's integers. Where they have 32 bits, the upper half of a register holds anything.
struct Integers {
  bool are_wide;

  std::int64_t operator()(std::int64_t value) const { return are_wide ? value : static_cast<std::int32_t>(value); }
  std::int64_t operator()(const void* address) const {
    return are_wide ? *static_cast<const std::int64_t*>(address) : *static_cast<const std::int32_t*>(address);
  }
};

// One call of an exported routine. Make it within that routine, whose return address it takes.
class Route : preload::Forwarder {
 public:
  Route(preload::HostSymbol& symbol, Routine routine, Precision precision, Naming naming,
        const void* caller = __builtin_return_address(0))
      : Forwarder(caller), symbol_(symbol), routine_(routine), precision_(precision), naming_(naming) {}

  Precision precision() const { return precision_; }

  // `make_request` gets the Integers. Their width is found out only for a call whose lower halves are worth it.
  template <class MakeRequest, class... Arguments>
  void run(MakeRequest make_request, Arguments... arguments) const {
    const preload::Binding& binding = symbol_.binding_for(caller());
    if (binding.routine == nullptr || is_worth_offering(make_request(Integers{false}))) {
      const Integers integers{has_wide_integers(binding, naming_)};
      if (is_served(make_request(integers), integers, binding)) return;
    }
    call_host(binding, arguments...);
  }

 private:
  bool is_worth_offering(const Request& request) const;
  bool is_served(Request request, Integers integers, const preload::Binding& binding) const;
  bool is_taken(const Request& request, const preload::Binding& binding) const;
  // For a call that the host has no routine for in the form in which it came.
  void serve(const Request& request) const;
  void call_fortran(const Request& x, const preload::Binding& binding) const;
  void call_trsv(const Request& x, const preload::Binding& binding) const;

  preload::HostSymbol& symbol_;
  Routine routine_;
  Precision precision_;
  Naming naming_;
};

}  // namespace tilefit::blas
