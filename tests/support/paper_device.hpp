// A device on which plans can be built and followed, but not run.
#pragma once

#include <map>

#include "tests/support/absent_device.hpp"

namespace tilefit::test {

// Builds any plan at once, as it compiles nothing.
class PaperDevice final : public AbsentDevice {
 public:
  using AbsentDevice::AbsentDevice;

  std::string_view prelude() const override { return ""; }
  std::string build_options(int /*cap*/) const override { return ""; }
  TensorMap map_tensor(const TensorLayout& /*layout*/) const override { return {}; }
  std::unique_ptr<Program> compile(const std::string& /*source*/, const std::string& /*options*/) override {
    return std::make_unique<PaperProgram>();
  }

 private:
  class PaperProgram final : public Program {
   public:
    const Kernel& kernel(const std::string& name, KernelTraits traits) override {
      Kernel& kernel = kernels_[name];
      return kernel = {&kernel, 1024, traits.pool_bytes, traits};
    }
    std::string binary() const override { return {}; }
    Size spill_bytes() const override { return 0; }

   private:
    std::map<std::string, Kernel> kernels_;
  };
};

}  // namespace tilefit::test
