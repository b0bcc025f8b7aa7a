// Checks and times contenders in turns, all by the same clock and the same loop.
#pragma once

#include "tuner/measure/operand_pool.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/measure/stopwatch.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit {

// One way of running a problem. A peer's ways share its name.
struct Contender {
  std::string name;
  Queue* queue;
  std::function<void()> call;
  std::function<void()> reset;                   // Makes the output what it must be before a call.
  std::function<double()> error;                 // Of the output, by the fixture's measure.
  std::function<void(const Operands&)> call_on;  // Any operands of the device that is measured. May be empty.
};

// What it takes to time a GPU's own work, on operands that are in no cache.
struct DeviceTiming {
  Stopwatch stopwatch;
  std::function<Operands()> next_operands;  // If it is empty, the calls keep their own.
};

// One that works on the fixture's own operands.
Contender contender_on(Fixture& fixture, std::string name, Queue& queue,
                       const std::function<void(const Operands&)>& call);
Contender contender_on(Fixture& fixture, std::string name, Queue& queue, Device& device,
                       const std::shared_ptr<Plan>& plan);

struct BenchResult {
  Summary time;
  double error = 0;
  std::string failure;  // Why it has no time.
};

// One result for each contender. They are timed by the host's clock, unless all can take the device's timing.
std::vector<BenchResult> time_side_by_side(const std::vector<Contender>& contenders, bool in_place,
                                           const DeviceInfo& device,
                                           const std::optional<DeviceTiming>& timing = std::nullopt);

}  // namespace tilefit
