// The C boundary: no exception passes it.
#pragma once

#include <tilefit/tilefit.h>

#include "base/error.hpp"
#include "device/driver_scope.hpp"

namespace tilefit {

// Within a handler. It keeps the message for tilefit_last_error.
tilefit_status status_of_current_exception() noexcept;

template <class Work>
tilefit_status guarded(Work&& work) noexcept {
  const CallScope scope;
  try {
    work();
    return TILEFIT_SUCCESS;
  } catch (...) {
    return status_of_current_exception();
  }
}

template <class T>
T* present(T* pointer, std::string_view name) {
  require(pointer != nullptr, "{} is null", name);
  return pointer;
}

}  // namespace tilefit
