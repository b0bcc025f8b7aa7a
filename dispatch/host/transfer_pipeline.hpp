// Runs a call's steps through upload, work and download. Each has a thread, and starts a step as soon as it may.
#pragma once

#include <functional>

#include "dispatch/host/block_order.hpp"

namespace tilefit {

// Each returns when it is done.
struct Stages {
  std::function<void(const Step&, size_t operand)> upload;
  std::function<void(const Step&)> work;
  std::function<void(const Step&, size_t operand)> download;
};

// After a failure the other stages stop, and it is thrown here: as ResultLost, once a download has begun.
void run_transfer_pipeline(const Call& call, const Blocking& blocking, const Stages& stages);

}  // namespace tilefit
