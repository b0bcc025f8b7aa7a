// A problem's cases on the device, at its full size, and the check of every element of its outputs.
#pragma once

#include <limits>

#include "device/compiler.hpp"
#include "kernels/check/case.hpp"

namespace tilefit {

class Fixture {
 public:
  Fixture(const Problem& problem, Check check, Compiler& compiler, Queue& queue);

  // Runs `call` once on each case, from fresh outputs.
  Mistake verify(const std::function<void(const Operands&)>& call);

  // The three steps of that, for a case; the first is the one to time.
  Operands operands(size_t index = 0) const;
  void reset_output(size_t index = 0);
  // Scaled to the type and size. Infinite or NaN for NaN, a write outside the result, or a wrong info.
  double error(size_t index = 0) { return error_with_strays_as(std::numeric_limits<float>::infinity(), index); }

  // For a peer, which may promise less than we do: cuSOLVER writes to the triangle that was not named.
  double error_of_result_alone() { return error_with_strays_as(0, 0); }

  // Whether an output is also an input, to be reset before each call.
  bool is_in_place() const;

  const Problem& problem() const { return problem_; }
  bool is_output(size_t slot) const { return outputs_[slot] != nullptr; }
  Size bytes_in(size_t slot) const;

 private:
  struct StagedCase {
    Case known;
    BySlot<Buffer> before;  // An input itself; or what an output starts as, unless that is poison.
    BySlot<Buffer> after;
  };

  Buffer generate(size_t slot, const Fill& fill, Device& device);
  double error_with_strays_as(float stray, size_t index);
  double error_in(size_t slot, const StagedCase& staged, float stray);

  Problem problem_;
  BySlot<Layout> layouts_;
  Queue& queue_;
  Launcher compare_;
  std::vector<StagedCase> cases_;
  BySlot<Buffer> outputs_;
  Buffer worst_;
};

// Throws Fault::unsupported or Fault::out_of_memory, with the reason, if the problem cannot be verified on the device.
void require_room_for(const Problem& problem, const DeviceInfo& device);

}  // namespace tilefit
