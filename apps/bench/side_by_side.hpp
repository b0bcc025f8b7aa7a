// Checks and times contenders in turns, all by the host's clock and the same loop.
#pragma once

#include "tuner/measure/race.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit {

// One way of running a problem.
struct Contender {
  std::string name;
  Queue* queue;
  std::function<void()> call;
  std::function<void()> reset;    // Makes the output what it must be before a call.
  std::function<double()> error;  // Of the output, by the fixture's measure.
};

// One that works on the fixture's own operands.
Contender contender_on(Fixture& fixture, std::string name, Queue& queue, std::function<void()> call);
Contender contender_on(Fixture& fixture, std::string name, Queue& queue, Device& device,
                       const std::shared_ptr<Plan>& plan);

struct BenchResult {
  Summary time;
  double error = 0;
  std::string failure;  // Why it has no time.
};

// One result for each contender.
std::vector<BenchResult> time_side_by_side(const std::vector<Contender>& contenders, bool in_place,
                                           const DeviceInfo& device);

}  // namespace tilefit
