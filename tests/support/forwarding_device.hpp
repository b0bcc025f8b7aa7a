// A real device behind a front that a test can change. It never shares the host's memory.
#pragma once

#include "device/device.hpp"

namespace tilefit::test {

class ForwardingDevice : public ProgrammableDevice {
 public:
  explicit ForwardingDevice(ProgrammableDevice& inner) : inner_(inner), info_(inner.info()) {}

  DeviceInfo& claims() { return info_; }

  const DeviceInfo& info() const override { return info_; }
  Buffer allocate(Size bytes) override { return inner_.allocate(bytes); }
  std::unique_ptr<Queue> make_queue() override { return inner_.make_queue(); }
  std::string_view prelude() const override { return inner_.prelude(); }
  std::string build_options(int cap) const override { return inner_.build_options(cap); }
  std::unique_ptr<Program> compile(const std::string& source, const std::string& options) override {
    return inner_.compile(source, options);
  }
  std::unique_ptr<Program> load(const std::string& binary, const std::string& options) override {
    return inner_.load(binary, options);
  }
  std::shared_ptr<std::byte> allocate_pinned(Size bytes) override { return inner_.allocate_pinned(bytes); }
  TensorMap map_tensor(const TensorLayout& layout) const override { return inner_.map_tensor(layout); }

 private:
  ProgrammableDevice& inner_;
  DeviceInfo info_;
};

}  // namespace tilefit::test
