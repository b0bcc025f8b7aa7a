// The one exception type of the library, and the checks that throw it.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace tilefit {

enum class Fault {
  invalid_argument,  // The caller's mistake.
  unsupported,       // A valid request that this device, or this kernel on it, cannot serve.
  no_device,
  out_of_memory,
  build,         // The device's compiler refused a kernel.
  not_prepared,  // A program would have to be compiled, and that is not allowed.
  device,        // The driver or the operating system failed.
};

class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

template <class... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fault, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) fail(Fault::invalid_argument, format, std::forward<Args>(args)...);
}

}  // namespace tilefit
