#include "device/cuda/memory_pool.hpp"

#include "device/cuda/cuda_queue.hpp"

namespace tilefit::cuda {
namespace {

// Borrowing takes two calls of the driver. So a stream keeps a block for small workspaces, such as counters.
constexpr Size block_bytes = Size{64} << 10;
constexpr size_t most_blocks = 64;

}  // namespace

// The device's default pool would give its memory back at each wait, and its settings are the application's.
MemoryPool::MemoryPool(Context context, Size kept_bytes) : context_(std::move(context)) {
  const Current current(context_);
  CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device_of(context_);
  CUmemoryPool made = nullptr;
  check(api().cuMemPoolCreate(&made, &properties), "cuMemPoolCreate");
  pool_ = own_within(context_, made, api().cuMemPoolDestroy);
  auto threshold = static_cast<cuuint64_t>(kept_bytes);
  check(api().cuMemPoolSetAttribute(made, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold), "cuMemPoolSetAttribute");
}

Memory MemoryPool::allocate(CUstream stream, Size bytes) const {
  CUdeviceptr address = 0;
  const CUresult status = api().cuMemAllocFromPoolAsync(&address, bytes, pool_.get(), stream);
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw PoolExhausted();
  check(status, "cuMemAllocFromPoolAsync");
  return std::bit_cast<Memory>(address);
}

Memory MemoryPool::block_of(CUstream stream) {
  if (CudaQueue(context_, stream).is_capturing()) return nullptr;
  unsigned long long id = 0;
  check(api().cuStreamGetId(stream, &id), "cuStreamGetId");
  if (const auto known = blocks_.find(id); known != blocks_.end()) return known->second.get();
  if (blocks_.size() >= most_blocks) return nullptr;
  const auto release = [](Memory memory) {
    api().cuCtxSynchronize();  // Queued work may still use it.
    api().cuMemFree(address_of(memory));
  };
  return blocks_.emplace(id, own_within(context_, allocate(stream, block_bytes), release)).first->second.get();
}

void MemoryPool::lend(CUstream stream, Size bytes, const std::function<void(Memory)>& enqueue) {
  const Current current(context_);
  if (Memory block = bytes <= block_bytes ? block_of(stream) : nullptr) return enqueue(block);
  const auto give_back = [stream](Memory memory) { api().cuMemFreeAsync(address_of(memory), stream); };
  const std::unique_ptr<void, decltype(give_back)> lent(allocate(stream, bytes), give_back);
  enqueue(lent.get());
}

}  // namespace tilefit::cuda
