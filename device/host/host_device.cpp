#include "device/host/host_device.hpp"

#include <new>

#include "base/error.hpp"

namespace tilefit::host {
namespace {

constexpr std::align_val_t alignment{128};

class HostQueue final : public Queue {
 public:
  void launch(const Kernel& /*kernel*/, Size /*groups*/, int /*group_size*/,
              std::span<const Argument> /*arguments*/) override {
    fail(Fault::unsupported, "the host runs libraries, not kernels");
  }
  void copy(Memory to, Memory from, Size bytes) override { std::memcpy(to, from, bytes); }
  void fill(Memory to, std::uint8_t value, Size bytes) override { std::memset(to, value, bytes); }
  void write(Memory to, Size offset, const void* from, Size bytes) override {
    std::memcpy(static_cast<std::byte*>(to) + offset, from, bytes);
  }
  void read(void* to, Memory from, Size offset, Size bytes) override {
    std::memcpy(to, static_cast<std::byte*>(from) + offset, bytes);
  }
  void finish() override {}
  void* native() const override { return nullptr; }
};

class HostDevice final : public Device {
 public:
  explicit HostDevice(DeviceInfo info) : info_(std::move(info)) {}
  const DeviceInfo& info() const override { return info_; }
  Buffer allocate(Size bytes) override {
    return {::operator new(bytes, alignment), [](Memory memory) { ::operator delete(memory, alignment); }};
  }
  std::unique_ptr<Queue> make_queue() override { return host::make_queue(); }

 private:
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Queue> make_queue() { return std::make_unique<HostQueue>(); }

std::unique_ptr<Device> open_twin_of(const DeviceInfo& same) {
  if (same.kind != DeviceKind::cpu) fail(Fault::no_device, "{} is not the host's processor", same.name);
  DeviceInfo info = same;
  info.id = "host";
  info.software = {"host", "", ""};
  return std::make_unique<HostDevice>(std::move(info));
}

}  // namespace tilefit::host
