#include "device/driver_scope.hpp"

#include <atomic>
#include <cstdlib>

#include "base/process/stack.hpp"
#include "device/forks.hpp"

namespace tilefit {

// What is registered last runs first, so each piece of work that may have made static objects registers anew.
void set_up(const std::function<void()>& work) {
  constexpr int most_registrations = 4096;
  static constinit std::atomic<bool> is_exiting = false;
  static constinit std::atomic<int> registrations = 0;
  if (is_exiting) fail(Fault::unsupported, "the process is exiting, and only prepared calls still run");
  const std::shared_ptr<void> afterwards(nullptr, [](void*) {
    if (registrations < most_registrations && std::atexit([] { is_exiting = true; }) == 0) ++registrations;
  });
  on_deep_stack(work);
}

void start_drivers(const std::function<void()>& work) {
  note_driver_use();
  static std::recursive_mutex& mutex = *new std::recursive_mutex;
  const std::scoped_lock lock(mutex);
  const BlockedSignals blocked;
  const DefaultFloatEnvironment floats;
  const KeptHandlers handlers;
  const DeepThreadStacks stacks;
  on_deep_stack(work);
}

// Recursive, as a handle's log callback may call another handle.
std::unique_lock<std::recursive_mutex> take_driver_turn(const DeviceInfo& device) {
  if (!device.needs_turns) return {};
  static std::recursive_mutex& mutex = *new std::recursive_mutex;
  return std::unique_lock(mutex);
}

}  // namespace tilefit
