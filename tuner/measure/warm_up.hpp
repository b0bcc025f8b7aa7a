// After a pause, a GPU's clock is low, and the system has yet to spread a CPU driver's threads over the cores.
#pragma once

#include "device/device.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit {

class WarmUp {
 public:
  void note_busy() { last_busy_ = now(); }

  // `work` waits for the device.
  template <class Work>
  void repeat_if_idle(const DeviceInfo& device, Work work) {
    if (now() - last_busy_ < 0.5) return;
    for (const double end = now() + (device.kind == DeviceKind::cpu ? 0.12 : 0.03); now() < end;) work();
  }

 private:
  double last_busy_ = 0;
};

}  // namespace tilefit
