#include <cusolverDn.h>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "device/cuda/cuda_device.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/libraries/adapters.hpp"

namespace tilefit {
namespace {

struct Api {
  SharedLibrary library{"libcusolver.so.12", "libcusolver.so.11", "/usr/local/cuda/lib64/libcusolver.so"};
  TILEFIT_SYMBOL(cusolverGetVersion);
  TILEFIT_SYMBOL(cusolverDnCreate);
  TILEFIT_SYMBOL(cusolverDnDestroy);
  TILEFIT_SYMBOL(cusolverDnSetStream);
  TILEFIT_SYMBOL(cusolverDnSpotrf_bufferSize);
  TILEFIT_SYMBOL(cusolverDnDpotrf_bufferSize);
  TILEFIT_SYMBOL(cusolverDnSpotrf);
  TILEFIT_SYMBOL(cusolverDnDpotrf);
  TILEFIT_SYMBOL(cusolverDnSpotrfBatched);
  TILEFIT_SYMBOL(cusolverDnDpotrfBatched);
  TILEFIT_SYMBOL(cusolverDnCpotrf_bufferSize);
  TILEFIT_SYMBOL(cusolverDnCpotrf);
  TILEFIT_SYMBOL(cusolverDnCpotrfBatched);
  TILEFIT_SYMBOL(cusolverDnZpotrf_bufferSize);
  TILEFIT_SYMBOL(cusolverDnZpotrf);
  TILEFIT_SYMBOL(cusolverDnZpotrfBatched);
};

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    fail(Fault::device, "cuSOLVER failed with status {}", static_cast<int>(status));
}

class Cusolver final : public Library {
 public:
  explicit Cusolver(cuda::CudaDevice& device) : device_(device), context_(device.context()) {
    const cuda::Current current(context_);
    cusolverDnHandle_t handle = nullptr;
    check(api_.cusolverDnCreate(&handle));
    handle_ = cuda::own_within(context_, handle, api_.cusolverDnDestroy);
  }

  std::string version() const override {
    int number = 0;
    check(api_.cusolverGetVersion(&number));
    return fmt::format("{}.{}.{}", number / 1000, number / 100 % 10, number % 100);
  }

  std::vector<std::unique_ptr<Plan>> plans(const Problem& p) override {
    if (!library_potrf().admits(p) || !fits_int(p)) return {};
    const cuda::Current current(context_);
    if (p.type == Type::f32) {
      return plans_for<float>(p, api_.cusolverDnSpotrf_bufferSize, api_.cusolverDnSpotrf, api_.cusolverDnSpotrfBatched);
    }
    if (p.type == Type::c32) {
      return plans_for<cuComplex>(p, api_.cusolverDnCpotrf_bufferSize, api_.cusolverDnCpotrf,
                                  api_.cusolverDnCpotrfBatched);
    }
    if (p.type == Type::c64) {
      return plans_for<cuDoubleComplex>(p, api_.cusolverDnZpotrf_bufferSize, api_.cusolverDnZpotrf,
                                        api_.cusolverDnZpotrfBatched);
    }
    return plans_for<double>(p, api_.cusolverDnDpotrf_bufferSize, api_.cusolverDnDpotrf, api_.cusolverDnDpotrfBatched);
  }

 private:
  void run_on(Queue& queue) {
    if (std::exchange(stream_, static_cast<cudaStream_t>(queue.native())) != queue.native())
      check(api_.cusolverDnSetStream(handle_.get(), stream_));
  }

  // A loop over the matrices, and the batched call.
  template <class T, class Measure, class Single, class Batched>
  std::vector<std::unique_ptr<Plan>> plans_for(const Problem& p, Measure measure, Single single, Batched batched) {
    const cublasFillMode_t uplo = p.uplo == Uplo::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    const auto n = static_cast<int>(p.n);
    const auto batch = static_cast<int>(p.batch);
    std::vector<std::unique_ptr<Plan>> plans;

    if (batch <= 1024) {  // Beyond that, its launches alone take longer than the batched call's work.
      int size = 0;
      check(measure(handle_.get(), uplo, n, nullptr, static_cast<int>(layouts_for(p)[slot::c].ld), &size));
      plans = one_plan(
          [=, this](Queue& queue, const Operands& x) {
            run_on(queue);
            for (int i = 0; i < batch; ++i) {
              check(single(handle_.get(), uplo, n, pointer_to<T>(x.c, i), static_cast<int>(x.c.ld),
                           static_cast<T*>(x.workspace), size, pointer_to<int>(x.info) + i));
            }
          },
          size * Size{sizeof(T)});
    }
    if (batch > 1) {
      // The table of pointers is sent once for each set of operands, so it is not part of the time.
      const Size bytes = batch * Size{sizeof(T*)};
      plans.push_back(plan_of_call([=, this, table = device_.allocate(bytes), pointers = std::vector<T*>(batch)](
                                       Queue& queue, const Operands& x) mutable {
        run_on(queue);
        if (pointers.front() != pointer_to<T>(x.c) || pointers.back() != pointer_to<T>(x.c, batch - 1)) {
          for (int i = 0; i < batch; ++i) pointers[i] = pointer_to<T>(x.c, i);
          queue.write(table.get(), 0, pointers.data(), bytes);
        }
        check(batched(handle_.get(), uplo, n, static_cast<T**>(table.get()), static_cast<int>(x.c.ld),
                      pointer_to<int>(x.info), batch));
      }));
    }
    return plans;
  }

  Api api_;
  Device& device_;
  cudaStream_t stream_ = nullptr;
  cuda::Context context_;
  std::shared_ptr<cusolverDnContext> handle_;
};

}  // namespace

std::unique_ptr<Library> load_cusolver(Device& device, const LibraryOptions& /*options*/) {
  return std::make_unique<Cusolver>(dynamic_cast<cuda::CudaDevice&>(device));
}

}  // namespace tilefit
