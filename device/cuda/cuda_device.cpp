#include "device/cuda/cuda_device.hpp"

#include <algorithm>

#include "device/cuda/cuda_program.hpp"
#include "device/cuda/cuda_queue.hpp"
#include "device/cuda/discovery.hpp"

namespace tilefit::cuda {
namespace {

std::unique_ptr<CudaDevice> within(Context context, Treatment treatment) {
  const DeviceInfo info = treated(describe_usable(device_of(context)), treatment);
  return std::make_unique<CudaDevice>(std::move(context), info, &compiler_for(info));
}

}  // namespace

std::unique_ptr<CudaDevice> CudaDevice::behind(CUstream stream, Treatment treatment) {
  start_driver();
  return within(context_of(stream), treatment);
}

std::unique_ptr<CudaDevice> CudaDevice::numbered(int index, Treatment treatment) {
  start_driver();
  CUdevice device = 0;
  if (api().cuDeviceGet(&device, index) != CUDA_SUCCESS) fail(Fault::no_device, "CUDA has no device {}", index);
  return within(primary_context(device), treatment);
}

Buffer CudaDevice::allocate(Size bytes) {
  const Current current(context_);
  CUdeviceptr pointer = 0;
  check(api().cuMemAlloc(&pointer, std::max<Size>(bytes, 1)), "cuMemAlloc");
  return own_within(context_, std::bit_cast<Memory>(pointer), [](Memory memory) {
    api().cuCtxSynchronize();  // Queued work may still use it.
    api().cuMemFree(address_of(memory));
  });
}

std::shared_ptr<std::byte> CudaDevice::allocate_pinned(Size bytes) {
  const Current current(context_);
  void* first = nullptr;
  check(api().cuMemHostAlloc(&first, std::max<Size>(bytes, 1), CU_MEMHOSTALLOC_PORTABLE), "cuMemHostAlloc");
  return own_within(context_, static_cast<std::byte*>(first), api().cuMemFreeHost);
}

bool CudaDevice::is_pinned(const std::byte* first, Size bytes) const {
  CUdeviceptr start = 0;
  size_t size = 0;
  unsigned type = 0;
  std::array asked{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                   CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
  std::array<void*, 3> answers{&start, &size, &type};
  const auto address = std::bit_cast<CUdeviceptr>(first);
  const Current current(context_);
  check(api().cuPointerGetAttributes(3, asked.data(), answers.data(), address), "cuPointerGetAttributes");
  return type == CU_MEMORYTYPE_HOST && address >= start && address + bytes <= start + size;
}

std::unique_ptr<Queue> CudaDevice::make_queue() { return std::make_unique<CudaQueue>(context_); }

std::unique_ptr<Program> CudaDevice::load(const std::string& binary, const std::string& /*options*/) {
  return load_program(context_, binary, info().overlaps_launches);
}

TensorMap CudaDevice::map_tensor(const TensorLayout& layout) const {
  constexpr std::array types{CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16,
                             CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32};
  const auto wide = [](Size count) { return static_cast<cuuint64_t>(count); };
  const std::array sizes{wide(layout.sizes[0]), wide(layout.sizes[1]), wide(layout.sizes[2])};
  const std::array steps{wide(layout.steps[0]), wide(layout.steps[1])};
  const std::array<cuuint32_t, 3> box{static_cast<cuuint32_t>(layout.box_rows),
                                      static_cast<cuuint32_t>(layout.box_columns), 1};
  const std::array<cuuint32_t, 3> every{1, 1, 1};
  const Current current(context_);
  alignas(128) CUtensorMap map;
  check(
      api().cuTensorMapEncodeTiled(&map, types.at(static_cast<size_t>(layout.values)), 3,
                                   static_cast<std::byte*>(layout.memory) + layout.offset, sizes.data(), steps.data(),
                                   box.data(), every.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                   CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
      "cuTensorMapEncodeTiled");
  return std::bit_cast<TensorMap>(map);
}

std::optional<Size> CudaDevice::bytes_from(Memory memory, std::string_view name) const {
  CUdeviceptr start = 0;
  size_t size = 0;
  std::array asked{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, 2> answers{&start, &size};
  // It needs no current context, and every call asks it for each operand.
  check(api().cuPointerGetAttributes(2, asked.data(), answers.data(), address_of(memory)), "cuPointerGetAttributes");
  if (size > 0) return static_cast<Size>(start + size - address_of(memory));
  require(attribute_of(device_of(context_), CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0,
          "{} is not memory that {} can reach", name, info().name);
  return std::nullopt;
}

}  // namespace tilefit::cuda
