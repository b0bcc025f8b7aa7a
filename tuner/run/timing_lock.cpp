#include "tuner/run/timing_lock.hpp"

#include <chrono>
#include <thread>
#include <utility>

#include "base/error.hpp"

namespace tilefit {
namespace {

File acquire(const std::string& name, File::Lock kind, const std::function<void()>& waiting) {
  File file = File::open_shared_lock(shared_lock_folder() / ("tilefit-" + name));
  while (file && !file.try_lock(kind)) {
    waiting();
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
  return file;
}

}  // namespace

// Whoever waits holds the gate. So a stream of compilers cannot starve a measurement, nor one tuner another.
TimingLock::TimingLock(const std::string& unit, File::Lock kind, const std::function<void()>& waiting) {
  const File gate = acquire(unit + ".gate", File::Lock::exclusive, waiting);
  file_ = acquire(unit + ".lock", kind, waiting);
}

TimingLock TimingLock::for_measuring(const std::string& unit, const std::function<void()>& waiting) {
  return {unit, File::Lock::exclusive, waiting};
}

TimingLock TimingLock::for_measuring(const std::string& unit, const Budget& budget) {
  return for_measuring(unit, [&] {
    if (budget.overrun() || budget.interrupted())
      fail(Fault::device, "another tilefit process kept the device until the time was up");
  });
}

TimingLock TimingLock::for_measuring(const DeviceInfo& device, const std::function<void(const std::string&)>& warn) {
  return for_measuring(device.unit, notice_after(1, [&] {
                         warn(device.id + " is in use by another tilefit process, which may be paused; waiting for it");
                       }));
}

std::function<void()> notice_after(double seconds, std::function<void()> say) {
  return [due = now() + seconds, say = std::move(say)]() mutable {
    if (now() > due && std::exchange(due, never) != never) say();
  };
}

TimingLock TimingLock::for_compiling(const std::function<void()>& waiting) {
  return {"cpu", File::Lock::shared, waiting};
}

}  // namespace tilefit
