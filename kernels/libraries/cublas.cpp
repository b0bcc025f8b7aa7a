#include <cublas_v2.h>

#include "device/error.hpp"
#include "device/shared_library.hpp"
#include "kernels/libraries/adapters.hpp"

namespace tilefit {
namespace {

struct Api {
  SharedLibrary library{"libcublas.so.13", "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so"};
  TILEFIT_SYMBOL(cublasCreate);
  TILEFIT_SYMBOL(cublasDestroy);
  TILEFIT_SYMBOL(cublasGetVersion);
  TILEFIT_SYMBOL(cublasSetStream);
  TILEFIT_SYMBOL(cublasSetMathMode);
  TILEFIT_SYMBOL(cublasSgemm);
  TILEFIT_SYMBOL(cublasDgemm);
  TILEFIT_SYMBOL(cublasSgemmStridedBatched);
  TILEFIT_SYMBOL(cublasDgemmStridedBatched);
};

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(Fault::device, "cuBLAS failed with status {}", static_cast<int>(status));
}

class Cublas final : public Library {
 public:
  explicit Cublas(Queue& queue) {
    cublasHandle_t handle = nullptr;
    check(api_.cublasCreate(&handle));
    handle_.reset(handle, api_.cublasDestroy);
    check(api_.cublasSetStream(handle, static_cast<cudaStream_t>(queue.native())));
  }

  std::string version() const override {
    int number = 0;
    check(api_.cublasGetVersion(handle_.get(), &number));
    return fmt::format("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
  }

  std::vector<std::unique_ptr<Plan>> plans(const Problem& p) override {
    if (!is_whole_gemm(p) || !fits_int(p)) return {};
    return one_plan([this, p](const Operands& x) {
      if (p.type == Type::f32) return gemm<float>(p, x, api_.cublasSgemm, api_.cublasSgemmStridedBatched);
      gemm<double>(p, x, api_.cublasDgemm, api_.cublasDgemmStridedBatched);
    });
  }

 private:
  template <class T, class Single, class Batched>
  void gemm(const Problem& p, const Operands& x, Single single, Batched batched) const {
    const auto op = [](Trans trans) { return trans == Trans::none ? CUBLAS_OP_N : CUBLAS_OP_T; };
    const auto i = [](Size size) { return static_cast<int>(size); };
    const auto alpha = static_cast<T>(x.alpha.real());
    const auto beta = static_cast<T>(x.beta.real());
    check(
        api_.cublasSetMathMode(handle_.get(), p.math == Math::tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
    check(p.batch == 1
              ? single(handle_.get(), op(p.transa), op(p.transb), i(p.m), i(p.n), i(p.k), &alpha, pointer_to<T>(x.a),
                       i(x.a.ld), pointer_to<T>(x.b), i(x.b.ld), &beta, pointer_to<T>(x.c), i(x.c.ld))
              : batched(handle_.get(), op(p.transa), op(p.transb), i(p.m), i(p.n), i(p.k), &alpha, pointer_to<T>(x.a),
                        i(x.a.ld), x.a.stride, pointer_to<T>(x.b), i(x.b.ld), x.b.stride, &beta, pointer_to<T>(x.c),
                        i(x.c.ld), x.c.stride, i(p.batch)));
  }

  Api api_;
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace

std::unique_ptr<Library> load_cublas(Device& /*device*/, Queue& queue, const LibraryOptions& /*options*/) {
  return std::make_unique<Cublas>(queue);
}

}  // namespace tilefit
