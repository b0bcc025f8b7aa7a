#include "device/cuda/cuda_compiler.hpp"

namespace tilefit::cuda {
namespace {

// Only the driver knows a kernel's limits, so whoever loads the binary has to check them.
class UnloadedProgram final : public Program {
 public:
  UnloadedProgram(std::string binary, int max_group_size)
      : binary_(std::move(binary)), kernel_{.max_group_size = max_group_size} {}

  const Kernel& kernel(const std::string& /*name*/, KernelTraits /*traits*/) override { return kernel_; }
  std::string binary() const override { return binary_; }
  Size spill_bytes() const override { return 0; }

 private:
  std::string binary_;
  Kernel kernel_;
};

}  // namespace

std::unique_ptr<Program> CudaCompiler::compile(const std::string& source, const std::string& options) {
  if (nvrtc_ == nullptr) fail(Fault::build, "{} was opened without a compiler", info_.name);
  return load(nvrtc_->compile(source, options, nullptr), options);
}

std::unique_ptr<Program> CudaCompiler::load(const std::string& binary, const std::string& /*options*/) {
  return std::make_unique<UnloadedProgram>(binary, info_.max_group_size);
}

Buffer CudaCompiler::allocate(Size /*bytes*/) { fail(Fault::no_device, "{} was opened only to compile", info_.name); }

std::unique_ptr<Queue> CudaCompiler::make_queue() {
  fail(Fault::no_device, "{} was opened only to compile", info_.name);
}

}  // namespace tilefit::cuda
