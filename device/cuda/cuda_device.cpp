#include "device/cuda/cuda_device.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "device/cuda/api.hpp"

namespace tilefit::cuda {
namespace {

CUdeviceptr address(Memory memory, Size offset = 0) { return std::bit_cast<CUdeviceptr>(memory) + offset; }

class CudaQueue final : public Queue {
 public:
  CudaQueue() {
    CUstream stream = nullptr;
    check(api().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
    stream_.reset(stream);
  }

  void launch(const Kernel& kernel, Size groups, int group_size, std::span<const Argument> arguments) override {
    std::vector<void*> values;
    for (const Argument& argument : arguments) values.push_back(const_cast<void*>(argument.data()));
    check(api().cuLaunchKernel(static_cast<CUfunction>(kernel.handle), static_cast<unsigned>(groups), 1, 1, group_size,
                               1, 1, 0, stream_.get(), values.data(), nullptr),
          "cuLaunchKernel");
  }
  void copy(Memory to, Memory from, Size bytes) override {
    check(api().cuMemcpyDtoDAsync(address(to), address(from), bytes, stream_.get()), "cuMemcpyDtoDAsync");
  }
  void fill(Memory to, std::uint8_t value, Size bytes) override {
    check(api().cuMemsetD8Async(address(to), value, bytes, stream_.get()), "cuMemsetD8Async");
  }
  void write(Memory to, Size offset, const void* from, Size bytes) override {
    check(api().cuMemcpyHtoDAsync(address(to, offset), from, bytes, stream_.get()), "cuMemcpyHtoDAsync");
    finish();
  }
  void read(void* to, Memory from, Size offset, Size bytes) override {
    check(api().cuMemcpyDtoHAsync(to, address(from, offset), bytes, stream_.get()), "cuMemcpyDtoHAsync");
    finish();
  }
  void finish() override { check(api().cuStreamSynchronize(stream_.get()), "cuStreamSynchronize"); }
  void* native() const override { return stream_.get(); }

 private:
  struct Destroy {
    void operator()(CUstream stream) const { api().cuStreamDestroy(stream); }
  };
  std::unique_ptr<CUstream_st, Destroy> stream_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(CUdevice device, DeviceInfo info) : info_(std::move(info)) {
    CUcontext context = nullptr;
    check(api().cuDevicePrimaryCtxRetain(&context, device), "cuDevicePrimaryCtxRetain");
    context_.reset(context, [device](CUcontext) { api().cuDevicePrimaryCtxRelease(device); });
    check(api().cuCtxSetCurrent(context), "cuCtxSetCurrent");
  }

  const DeviceInfo& info() const override { return info_; }

  Buffer allocate(Size bytes) override {
    CUdeviceptr pointer = 0;
    check(api().cuMemAlloc(&pointer, std::max<Size>(bytes, 1)), "cuMemAlloc");
    return {std::bit_cast<Memory>(pointer), [keep = context_](Memory memory) { api().cuMemFree(address(memory)); }};
  }

  std::unique_ptr<Queue> make_queue() override { return std::make_unique<CudaQueue>(); }

 private:
  DeviceInfo info_;
  std::shared_ptr<CUctx_st> context_;
};

int attribute(CUdevice device, CUdevice_attribute name) {
  int value = 0;
  check(api().cuDeviceGetAttribute(&value, name, device), "cuDeviceGetAttribute");
  return value;
}

}  // namespace

std::unique_ptr<Device> open_twin_of(const DeviceInfo& same) {
  int count = 0;
  if (api().cuInit(0) == CUDA_SUCCESS) check(api().cuDeviceGetCount(&count), "cuDeviceGetCount");
  for (int index = 0; index < count; ++index) {
    CUdevice device = 0;
    check(api().cuDeviceGet(&device, index), "cuDeviceGet");
    const std::string unit = pci_unit(attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                                      attribute(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                                      attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    if (unit != same.unit) continue;
    DeviceInfo info = same;
    info.id = fmt::format("cuda:{}", index);
    info.software = {"cuda", same.software.driver, ""};
    return std::make_unique<CudaDevice>(device, std::move(info));
  }
  fail(Fault::no_device, "CUDA does not reach {}", same.name);
}

}  // namespace tilefit::cuda
