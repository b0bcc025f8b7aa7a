// Keeps measurements on one physical device apart, across all processes of a machine.
#pragma once

#include <functional>
#include <string>

#include "device/files.hpp"

namespace tilefit {

class TimingLock {
 public:
  // Both call `waiting` every few milliseconds while they wait; it may throw.
  static TimingLock for_measuring(const std::string& unit, const std::function<void()>& waiting);
  // Compilers use the CPU: any number may run together, but none while the CPU is measured.
  static TimingLock for_compiling(const std::function<void()>& waiting);

 private:
  TimingLock(const std::string& unit, File::Lock kind, const std::function<void()>& waiting);

  File file_;
};

}  // namespace tilefit
