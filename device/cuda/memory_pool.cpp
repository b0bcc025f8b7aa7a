#include "device/cuda/memory_pool.hpp"

namespace tilefit::cuda {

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

void MemoryPool::lend(CUstream stream, Size bytes, const std::function<void(Memory)>& enqueue) const {
  const Current current(context_);
  CUdeviceptr address = 0;
  const CUresult status = api().cuMemAllocFromPoolAsync(&address, bytes, pool_.get(), stream);
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw PoolExhausted();
  check(status, "cuMemAllocFromPoolAsync");
  const auto give_back = [stream](Memory memory) { api().cuMemFreeAsync(address_of(memory), stream); };
  const std::unique_ptr<void, decltype(give_back)> lent(std::bit_cast<Memory>(address), give_back);
  enqueue(lent.get());
}

}  // namespace tilefit::cuda
