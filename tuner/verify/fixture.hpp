// A problem's operands on the device, and the check of every element of its result.
#pragma once

#include <functional>
#include <limits>

#include "device/compiler.hpp"
#include "kernels/core/operation.hpp"
#include "tuner/verify/scenario.hpp"

namespace tilefit {

class Fixture {
 public:
  // The largest error that passes.
  static constexpr double error_limit = 4;

  enum class Use { verify, time_only };

  Fixture(const Problem& problem, Use use, Compiler& compiler, Queue& queue);

  // Runs `call` once on each scenario, from a fresh output.
  Mistake verify(const std::function<void(const Operands&)>& call);

  // The three steps of that, for a scenario; the first is the one to time.
  Operands operands(size_t scenario = 0) const;
  void reset_output(size_t scenario = 0);
  // Scaled to the type and size. Infinite or NaN for NaN, a write outside the result, or an info that is not 0.
  double error(size_t scenario = 0) { return error_with_strays_as(std::numeric_limits<float>::infinity(), scenario); }
  // For a peer, which may promise less than we do: cuSOLVER writes to the triangle that was not named.
  double error_of_result_alone() { return error_with_strays_as(0, 0); }

  // Whether the output is also an input, to be reset before each call.
  bool is_in_place() const { return scenarios_.front().initial != nullptr; }
  const Problem& problem() const { return problem_; }
  Size bytes_of_matrix(const Matrix& matrix) const { return matrix.stride * problem_.batch * bytes_of(problem_.type); }
  Size info_bytes() const { return info_ ? problem_.batch * Size{sizeof(std::int32_t)} : 0; }

 private:
  double error_with_strays_as(float stray, size_t scenario);

  Problem problem_;
  Layouts layouts_;
  Queue& queue_;
  Launcher compare_;
  std::vector<Scenario> scenarios_;
  Buffer output_;
  Buffer info_;
  Buffer worst_;
};

// Throws Fault::unsupported or Fault::out_of_memory, with the reason, if the problem cannot be verified on the device.
void require_room_for(const Problem& problem, const DeviceInfo& device);

}  // namespace tilefit
