#include "device/cuda/cuda_program.hpp"

#include <algorithm>
#include <map>

#include "device/cuda/discovery.hpp"

namespace tilefit::cuda {
namespace {

int attribute(CUfunction function, CUfunction_attribute name) {
  int value = 0;
  check(api().cuFuncGetAttribute(&value, name, function), "cuFuncGetAttribute");
  return value;
}

class CudaProgram final : public Program {
 public:
  CudaProgram(Context context, std::string binary, bool overlaps_launches)
      : context_(std::move(context)), binary_(std::move(binary)), overlaps_launches_(overlaps_launches) {
    const Current current(context_);
    try {
      check(api().cuModuleLoadData(&module_, binary_.data()), "cuModuleLoadData");
    } catch (const Error& error) {
      throw error.fault() == Fault::out_of_memory ? Error(error) : Error(Fault::build, error.what());
    }
  }

  CudaProgram(const CudaProgram&) = delete;
  CudaProgram& operator=(const CudaProgram&) = delete;

  ~CudaProgram() override {
    const Current current(context_);
    api().cuCtxSynchronize();  // Its kernels may still be queued.
    api().cuModuleUnload(module_);
  }

  const Kernel& kernel(const std::string& name, KernelTraits traits) override {
    if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
    const Current current(context_);
    CUfunction function = nullptr;
    check(api().cuModuleGetFunction(&function, module_, name.c_str()), "cuModuleGetFunction");
    traits.starts_early = traits.starts_early && overlaps_launches_;
    // A launch that starts early may ask for more than the kernel needs.
    const int most_pool_bytes =
        traits.starts_early ? attribute_of(device_of(context_), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                                  attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
                            : static_cast<int>(traits.pool_bytes);
    if (most_pool_bytes > 0) {
      check(api().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most_pool_bytes),
            "cuFuncSetAttribute");
    }
    spill_bytes_ = std::max<Size>(spill_bytes_, attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
    const Kernel made{function, attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                      attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + traits.pool_bytes, traits};
    return kernels_.emplace(name, made).first->second;
  }

  std::string binary() const override { return binary_; }
  Size spill_bytes() const override { return spill_bytes_; }

 private:
  Context context_;
  std::string binary_;
  bool overlaps_launches_;
  CUmodule module_ = nullptr;
  std::map<std::string, Kernel> kernels_;
  Size spill_bytes_ = 0;  // Of the kernels that were asked for.
};

}  // namespace

std::unique_ptr<Program> load_program(Context context, std::string binary, bool overlaps_launches) {
  return std::make_unique<CudaProgram>(std::move(context), std::move(binary), overlaps_launches);
}

}  // namespace tilefit::cuda
