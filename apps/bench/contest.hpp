// Checks and times contenders in turns, all by the host's clock and the same loop.
#pragma once

#include "apps/bench/peers.hpp"
#include "tuner/measure/race.hpp"

namespace tilefit {

struct Standing {
  Summary time;
  double error = 0;
  std::string failure;  // Why it has no time.
};

// One standing for each contender.
std::vector<Standing> hold_contest(const std::vector<Contender>& contenders, bool in_place, const DeviceInfo& device);

}  // namespace tilefit
