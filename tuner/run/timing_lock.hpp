// Keeps measurements on one physical device apart, across all processes of a machine.
#pragma once

#include <functional>
#include <string>

#include "base/files.hpp"
#include "device/device.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit {

class TimingLock {
 public:
  // Both call `waiting` every few milliseconds while they wait; it may throw.
  static TimingLock for_measuring(const std::string& unit, const std::function<void()>& waiting);
  // Waits as long as it takes, and says so after a moment.
  static TimingLock for_measuring(const DeviceInfo& device, const std::function<void(const std::string&)>& warn);
  // Throws Fault::device once the budget is overrun.
  static TimingLock for_measuring(const std::string& unit, const Budget& budget);
  // Compilers use the CPU: any number may run together, but none while the CPU is measured.
  static TimingLock for_compiling(const std::function<void()>& waiting);

 private:
  TimingLock(const std::string& unit, File::Lock kind, const std::function<void()>& waiting);

  File file_;
};

// For one wait: calls `say` once, when it has lasted this long.
std::function<void()> notice_after(double seconds, std::function<void()> say);

}  // namespace tilefit
