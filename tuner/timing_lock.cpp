#include "tuner/timing_lock.hpp"

#include <chrono>
#include <thread>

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

TimingLock TimingLock::for_compiling(const std::function<void()>& waiting) {
  return {"cpu", File::Lock::shared, waiting};
}

}  // namespace tilefit
