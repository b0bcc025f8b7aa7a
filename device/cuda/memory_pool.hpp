// Device memory that is taken and given back in the order of a stream.
#pragma once

#include "device/cuda/context.hpp"

namespace tilefit::cuda {

// Nothing has been enqueued then.
struct PoolExhausted : Error {
  PoolExhausted() : Error(Fault::out_of_memory, "CUDA has no memory left for a workspace") {}
};

class MemoryPool {
 public:
  // It keeps up to `kept_bytes` between uses.
  MemoryPool(Context context, Size kept_bytes);

  // Runs `enqueue` with memory that lasts for the work that it puts on the stream.
  void lend(CUstream stream, Size bytes, const std::function<void(Memory)>& enqueue) const;

 private:
  Context context_;
  std::shared_ptr<CUmemPoolHandle_st> pool_;
};

}  // namespace tilefit::cuda
