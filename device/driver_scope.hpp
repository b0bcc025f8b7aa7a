// What surrounds the slow work of a driver, so that it neither trips over the process's state nor changes it.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "base/process/signals.hpp"
#include "base/process/thread_state.hpp"
#include "device/device.hpp"

namespace tilefit {

// Runs what a first call needs: reading databases, opening, choosing. It gets a deep stack. Throws Fault::unsupported
// once the process is exiting, and may have destroyed the static objects that we and the compilers have made.
void set_up(const std::function<void()>& work);

// Loads or opens drivers, one thread at a time: their first discovery is not safe in several. The threads that they
// start get deep stacks, the default floating-point state, and none of the application's signals.
void start_drivers(const std::function<void()>& work);

// A lock that all the process's handles share, where the device `needs_turns`; else none.
std::unique_lock<std::recursive_mutex> take_driver_turn(const DeviceInfo& device);

// For building a program, and for its first launch.
class CompilerScope {
 public:
  explicit CompilerScope(const DeviceInfo& device) {
    if (device.links_at_launch) children_.emplace();
  }

 private:
  DefaultFloatEnvironment floats_;
  KeptHandlers handlers_;
  std::optional<WaitableChildren> children_;
};

}  // namespace tilefit
