#include <cublas_v2.h>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "device/cuda/cuda_device.hpp"
#include "kernels/libraries/adapters.hpp"
#include "kernels/libraries/cublas_types.hpp"

namespace tilefit {
namespace {

struct Api {
  SharedLibrary library{"libcublas.so.13", "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so"};
  TILEFIT_SYMBOL(cublasCreate);
  TILEFIT_SYMBOL(cublasDestroy);
  TILEFIT_SYMBOL(cublasGetVersion);
  TILEFIT_SYMBOL(cublasSetStream);
  TILEFIT_SYMBOL(cublasSetMathMode);
  // The header overloads these two for C++.
  template <class... More>
  using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                              More...);
  using Single = Gemm<const void*, cudaDataType, int, const void*, cudaDataType, int, const void*, void*, cudaDataType,
                      int, cublasComputeType_t, cublasGemmAlgo_t>;
  using Batched = Gemm<const void*, cudaDataType, int, long long, const void*, cudaDataType, int, long long,
                       const void*, void*, cudaDataType, int, long long, int, cublasComputeType_t, cublasGemmAlgo_t>;
  Single* single = library.find<Single>("cublasGemmEx");
  Batched* batched = library.find<Batched>("cublasGemmStridedBatchedEx");
};

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(Fault::device, "cuBLAS failed with status {}", static_cast<int>(status));
}

class Cublas final : public Library {
 public:
  Cublas(cuda::Context context, bool keeps_numerics) : context_(std::move(context)) {
    const cuda::Current current(context_);
    cublasHandle_t handle = nullptr;
    check(api_.cublasCreate(&handle));
    handle_ = cuda::own_within(context_, handle, api_.cublasDestroy);
    // It would otherwise add up slices of k in 16 bits.
    if (keeps_numerics) check(api_.cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  }

  std::string version() const override {
    int number = 0;
    check(api_.cublasGetVersion(handle_.get(), &number));
    return fmt::format("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
  }

  std::vector<std::unique_ptr<Plan>> plans(const Problem& p) override {
    if (!library_gemm().admits(p) || !fits_int(p)) return {};
    return one_plan([this, p](Queue& queue, const Operands& x) {
      if (std::exchange(stream_, static_cast<cudaStream_t>(queue.native())) != queue.native())
        check(api_.cublasSetStream(handle_.get(), stream_));
      gemm(p, x);
    });
  }

 private:
  void gemm(const Problem& p, const Operands& x) const {
    const auto i = [](Size size) { return static_cast<int>(size); };
    const auto at = [&](const Matrix& matrix) { return first_element(matrix, p.type); };
    const cublasOperation_t transa = cublas_operation(p.transa);
    const cublasOperation_t transb = cublas_operation(p.transb);
    const cudaDataType type = cublas_type(p.type);
    const cublasComputeType_t arithmetic = cublas_arithmetic(p);
    const Argument alpha = scalar_argument(p.type, x.alpha);
    const Argument beta = scalar_argument(p.type, x.beta);
    check(p.batch == 1
              ? api_.single(handle_.get(), transa, transb, i(p.m), i(p.n), i(p.k), alpha.data(), at(x.a), type,
                            i(x.a.ld), at(x.b), type, i(x.b.ld), beta.data(), at(x.c), type, i(x.c.ld), arithmetic,
                            CUBLAS_GEMM_DEFAULT)
              : api_.batched(handle_.get(), transa, transb, i(p.m), i(p.n), i(p.k), alpha.data(), at(x.a), type,
                             i(x.a.ld), x.a.stride, at(x.b), type, i(x.b.ld), x.b.stride, beta.data(), at(x.c), type,
                             i(x.c.ld), x.c.stride, i(p.batch), arithmetic, CUBLAS_GEMM_DEFAULT));
  }

  Api api_;
  cuda::Context context_;
  cudaStream_t stream_ = nullptr;
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace

std::unique_ptr<Library> load_cublas(Device& device, const LibraryOptions& options) {
  return std::make_unique<Cublas>(dynamic_cast<cuda::CudaDevice&>(device).context(), options.keeps_numerics);
}

}  // namespace tilefit
