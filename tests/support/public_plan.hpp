// A plan of the C interface as one of the kernels' own, so that the known-answer checks can run it.
#pragma once

#include "apps/public_calls.hpp"

namespace tilefit::test {

class PublicPlan final : public Plan {
 public:
  // With `other`, it runs on that queue and in the check's workspace.
  PublicPlan(const Handle& handle, const Problem& problem, const DeviceInfo* other = nullptr)
      : problem_(problem), plan_(handle, descriptor_of(problem)), other_(other) {}

  void enqueue(Queue& queue, const Operands& x) const override {
    tilefit_launch launch = on_stream(nullptr);
    if (other_ != nullptr) {
      launch = location_of(*other_) == TILEFIT_CUDA_MEMORY
                   ? on_stream(static_cast<CUstream_st*>(queue.native()), x.workspace)
                   : on_queue(static_cast<_cl_command_queue*>(queue.native()), static_cast<_cl_mem*>(x.workspace));
    }
    execute(plan_, problem_, x, &launch);
  }

  Size workspace_bytes() const override { return plan_.workspace_bytes(); }

 private:
  Problem problem_;
  ExecutionPlan plan_;
  const DeviceInfo* other_;
};

}  // namespace tilefit::test
