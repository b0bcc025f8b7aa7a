// A device that is only described. Plans are built for it with a compiler of the test's, and nothing runs.
#pragma once

#include <doctest/doctest.h>

#include "base/text.hpp"
#include "device/device.hpp"

namespace tilefit::test {

class CompiledProgram final : public Program {
 public:
  CompiledProgram(std::string binary, int max_group_size, Size spill_bytes = 0)
      : binary_(std::move(binary)), kernel_{.max_group_size = max_group_size}, spill_bytes_(spill_bytes) {}

  const Kernel& kernel(const std::string& name, KernelTraits /*traits*/) override {
    CHECK_MESSAGE((contains(binary_, ".text." + name + '\0') || contains(binary_, "kernel " + name + '\n')),
                  "there is no kernel ", name);
    return kernel_;
  }
  std::string binary() const override { return binary_; }
  Size spill_bytes() const override { return spill_bytes_; }

 private:
  std::string binary_;
  Kernel kernel_;
  Size spill_bytes_;
};

class AbsentDevice : public ProgrammableDevice {
 public:
  explicit AbsentDevice(DeviceInfo info) : info_(std::move(info)) {}

  const DeviceInfo& info() const override { return info_; }
  Buffer allocate(Size /*bytes*/) override { fail(Fault::no_device, "it has no memory"); }
  std::unique_ptr<Queue> make_queue() override { fail(Fault::no_device, "it has no queue"); }
  std::unique_ptr<Program> load(const std::string& binary, const std::string& /*options*/) override {
    return std::make_unique<CompiledProgram>(binary, info_.max_group_size);
  }

 private:
  DeviceInfo info_;
};

}  // namespace tilefit::test
