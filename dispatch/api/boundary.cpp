#include "dispatch/api/boundary.hpp"

#include <array>

namespace tilefit {
namespace {

// No destructor, so that the library can be unloaded while threads that used it live on.
std::array<char, 2048>& last_error() {
  thread_local std::array<char, 2048> text{};
  return text;
}

tilefit_status report(tilefit_status status, std::string_view message) {
  last_error()[message.copy(last_error().data(), last_error().size() - 1)] = '\0';
  return status;
}

tilefit_status status_of(Fault fault) {
  switch (fault) {
    case Fault::invalid_argument: return TILEFIT_INVALID_ARGUMENT;
    case Fault::unsupported: return TILEFIT_UNSUPPORTED;
    case Fault::no_device: return TILEFIT_NO_DEVICE;
    case Fault::out_of_memory: return TILEFIT_OUT_OF_MEMORY;
    case Fault::build: return TILEFIT_BUILD_FAILED;
    case Fault::not_prepared: return TILEFIT_NOT_PREPARED;
    case Fault::device: break;
  }
  return TILEFIT_DEVICE_ERROR;
}

}  // namespace

tilefit_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(status_of(error.fault()), error.what());
  } catch (const std::bad_alloc&) {
    return report(TILEFIT_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return report(TILEFIT_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(TILEFIT_INTERNAL_ERROR, "an unknown exception");
  }
}

}  // namespace tilefit

const char* tilefit_last_error() { return tilefit::last_error().data(); }
