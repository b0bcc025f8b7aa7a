// Ends the tuning of an application on a GPU by timing its gains under sustained load.
//
// In a final round's short turns all kernels run at one clock. Alone, a kernel that draws more power gets a lower one,
// so an application may gain less, or even lose.
#pragma once

#include "tuner/run/device_run.hpp"

namespace tilefit {

class SustainedRounds {
 public:
  explicit SustainedRounds(DeviceRun& run);

  // Keeps a part of the budget back for the rows that the run has taken up so far.
  void keep_time();
  // For the rows that have a new kernel, the costliest first, as far as the time reaches.
  void hold();

 private:
  DeviceRun& run_;
  double most_seconds_;
};

}  // namespace tilefit
