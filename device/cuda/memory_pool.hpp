// Device memory that is taken and given back in the order of a stream.
#pragma once

#include <unordered_map>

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

  // Runs `enqueue` with memory that lasts for the work that it puts on the stream. One thread at a time.
  void lend(CUstream stream, Size bytes, const std::function<void(Memory)>& enqueue);

 private:
  Memory allocate(CUstream stream, Size bytes) const;
  // Null during a capture, as a graph may run on any stream, and if too many streams have one.
  Memory block_of(CUstream stream);

  Context context_;
  std::shared_ptr<CUmemPoolHandle_st> pool_;
  std::unordered_map<unsigned long long, std::shared_ptr<void>> blocks_;  // By the stream's id, which is never reused.
};

}  // namespace tilefit::cuda
