#include <cublas_v2.h>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "device/cuda/cuda_device.hpp"
#include "kernels/libraries/adapters.hpp"
#include "kernels/libraries/pointer_table.hpp"
#include "kernels/solve/solve.hpp"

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
  Cublas(cuda::CudaDevice& device, bool keeps_numerics) : device_(device), context_(device.context()) {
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
    std::vector<std::unique_ptr<Plan>> plans;
    if (!fits_int(p)) return plans;
    std::vector<LibraryCall> calls;
    if (library_gemm().admits(p)) calls = {[this, p](Queue&, const Operands& x) { gemm(p, x); }};
#if CUBLAS_VERSION >= 120500
    if (p.is_variable && !is_complex(p.type) && library_gemm().and_also({"batching", "grouped"}).admits(p))
      calls = {grouped_gemm(p)};
#endif
    if (is_library_rank_update(p) && p.batch <= most_looped) calls = {rank_update(p)};
    if (trsm_scope().admits(p)) calls = solves(p);
    if (solver_scope(ops::potrs).admits(p)) calls = solves_with_factor(p);
    for (LibraryCall& call : calls) {
      plans.push_back(plan_of_call([this, call = std::move(call)](Queue& queue, const Operands& x) {
        if (std::exchange(stream_, static_cast<cudaStream_t>(queue.native())) != queue.native())
          check(api_.cublasSetStream(handle_.get(), stream_));
        call(queue, x);
      }));
    }
    return plans;
  }

 private:
  static int i(Size size) { return static_cast<int>(size); }

  TypedRoutine routine(const Problem& p, std::string_view name) const { return {api_.library, "cublas", p.type, name}; }

  // A real factor is the first part of a complex one.
  LibraryCall rank_update(const Problem& p) const {
    return [this, p, update = routine(p, fmt::format("{}_v2", name_of(p.op)))](Queue&, const Operands& x) {
      for (Size matrix = 0; matrix < p.batch; ++matrix) {
        update(handle_.get(), cublas_triangle(p.uplo), cublas_operation(p.transa), i(p.n), i(p.k),
               scalar_argument(p.type, x.alpha).data(), first_element(x.a.from(0, 0, matrix), p.type), i(x.a.ld),
               scalar_argument(p.type, x.beta).data(), first_element(x.c.from(0, 0, matrix), p.type), i(x.c.ld));
      }
    };
  }

  // A loop over the matrices, the batched call, and trsv for one column.
  std::vector<LibraryCall> solves(const Problem& p) const {
    const auto call = [this, p](const TypedRoutine& trsm, const Operands& x, void* a, void* c, auto... batch) {
      trsm(handle_.get(), p.side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, cublas_triangle(p.uplo),
           cublas_operation(p.transa), cublas_diagonal(p.diagonal), i(p.m), i(p.n),
           scalar_argument(p.type, x.alpha).data(), a, i(x.a.ld), c, i(x.c.ld), batch...);
    };
    std::vector<LibraryCall> calls;
    if (p.batch <= most_looped) {
      calls.emplace_back([=, trsm = routine(p, "trsm_v2")](Queue&, const Operands& x) {
        for (Size matrix = 0; matrix < p.batch; ++matrix)
          call(trsm, x, first_element(x.a.from(0, 0, matrix), p.type), first_element(x.c.from(0, 0, matrix), p.type));
      });
    }
    if (p.batch > 1) {
      calls.emplace_back([=, trsm = routine(p, "trsmBatched"), a = PointerTable(device_, p),
                          c = PointerTable(device_, p)](Queue& queue, const Operands& x) mutable {
        call(trsm, x, a.of(x.a, queue), c.of(x.c, queue), i(p.batch));
      });
    } else if (p.side == Side::left && p.n == 1) {
      calls.emplace_back(
          [this, p, scale = routine(p, "scal_v2"), trsv = routine(p, "trsv_v2")](Queue&, const Operands& x) {
            void* c = first_element(x.c, p.type);
            if (x.alpha != 1.0) scale(handle_.get(), i(p.m), scalar_argument(p.type, x.alpha).data(), c, 1);
            trsv(handle_.get(), cublas_triangle(p.uplo), cublas_operation(p.transa), cublas_diagonal(p.diagonal),
                 i(p.m), first_element(x.a, p.type), i(x.a.ld), c, 1);
          });
    }
    return calls;
  }

  std::vector<LibraryCall> solves_with_factor(const Problem& p) const {
    std::vector<LibraryCall> calls = solves(substitution_in(p, true));
    const std::vector<LibraryCall> backward = solves(substitution_in(p, false));
    std::ranges::transform(calls, backward, calls.begin(), [](const LibraryCall& first, const LibraryCall& second) {
      return [first, second](Queue& queue, const Operands& x) {
        first(queue, {.a = x.a, .c = x.c});
        second(queue, {.a = x.a, .c = x.c});
      };
    });
    return calls;
  }

#if CUBLAS_VERSION >= 120500
  // The tables of addresses are sent once for each set of operands, so they are not part of the time.
  LibraryCall grouped_gemm(const Problem& p) const {
    const std::vector<SizeClass> classes = size_classes(p);
    const auto each = [&](auto value_of) {
      std::vector<decltype(value_of(p))> values(classes.size());
      std::ranges::transform(classes, values.begin(), value_of, &SizeClass::problem);
      return values;
    };
    return
        [=, this, multiply = api_.library.find<decltype(cublasGemmGroupedBatchedEx)>("cublasGemmGroupedBatchedEx"),
         transa = each([](const Problem& one) { return cublas_operation(one.transa); }),
         transb = each([](const Problem& one) { return cublas_operation(one.transb); }),
         m = each([](const Problem& one) { return i(one.m); }), n = each([](const Problem& one) { return i(one.n); }),
         k = each([](const Problem& one) { return i(one.k); }),
         counts = each([](const Problem& one) { return i(one.batch); }),
         tables = device_.allocate(3 * p.batch * Size{sizeof(void*)}),
         sent = Matrix()](Queue& queue, const Operands& x) mutable {
          const auto table = [&](size_t slot) { return static_cast<void**>(tables.get()) + slot * p.batch; };
          const bool is_new = std::exchange(sent, x.c) != x.c;
          std::array<std::vector<int>, 3> lds;
          for (const size_t slot : {slot::a, slot::b, slot::c}) {
            lds[slot].assign(classes.size(), i(x[slot].ld));
            std::vector<void*> pointers;
            for (size_t c = 0; is_new && c < classes.size(); ++c) {
              for (Size matrix = 0; matrix < classes[c].problem.batch; ++matrix)
                pointers.push_back(first_element(classes[c].operands_in(x)[slot].from(0, 0, matrix), p.type));
            }
            if (is_new) queue.write(table(slot), 0, pointers.data(), std::ssize(pointers) * Size{sizeof(void*)});
          }
          const auto for_all = [&](Scalar factor) {
            const Argument value = scalar_argument(p.type, factor);
            std::string values;
            for (size_t c = 0; c < classes.size(); ++c)
              values.append(static_cast<const char*>(value.data()), value.size());
            return values;
          };
          const cudaDataType type = cublas_type(p.type);
          check(multiply(handle_.get(), transa.data(), transb.data(), m.data(), n.data(), k.data(),
                         for_all(x.alpha).data(), table(slot::a), type, lds[slot::a].data(), table(slot::b), type,
                         lds[slot::b].data(), for_all(x.beta).data(), table(slot::c), type, lds[slot::c].data(),
                         i(std::ssize(classes)), counts.data(), cublas_arithmetic(p)));
        };
  }
#endif

  void gemm(const Problem& p, const Operands& x) const {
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
  Device& device_;
  cuda::Context context_;
  cudaStream_t stream_ = nullptr;
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace

std::unique_ptr<Library> load_cublas(Device& device, const LibraryOptions& options) {
  return std::make_unique<Cublas>(dynamic_cast<cuda::CudaDevice&>(device), options.keeps_numerics);
}

}  // namespace tilefit
