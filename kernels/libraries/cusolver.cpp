#include <cusolverDn.h>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "device/cuda/cuda_device.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/inverse/inverse.hpp"
#include "kernels/libraries/adapters.hpp"
#include "kernels/libraries/pointer_table.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

struct Api {
  SharedLibrary library{"libcusolver.so.12", "libcusolver.so.11", "/usr/local/cuda/lib64/libcusolver.so"};
  TILEFIT_SYMBOL(cusolverGetVersion);
  TILEFIT_SYMBOL(cusolverDnCreate);
  TILEFIT_SYMBOL(cusolverDnDestroy);
  TILEFIT_SYMBOL(cusolverDnSetStream);
  TILEFIT_SYMBOL(cusolverDnXtrtri_bufferSize);
  TILEFIT_SYMBOL(cusolverDnXtrtri);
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
    std::vector<std::unique_ptr<Plan>> plans;
    const bool has_call = (factors(p) || solves(p) || p.op == ops::potri || p.op == ops::trtri) &&
                          Scope(p.op, blas_types, {"uplo", "diag"}).admits(p);
    if (!has_call || !fits_int(p)) return plans;
    const cuda::Current current(context_);
    if (p.batch <= most_looped) plans.push_back(p.op == ops::trtri ? loop_of_trtri(p) : loop(p));
    if (p.batch > 1 && (solves(p) ? p.k <= p.batch : factors(p))) plans.push_back(batched(p));
    return plans;
  }

 private:
  static int i(Size size) { return static_cast<int>(size); }
  static bool factors(const Problem& p) { return p.op == ops::potrf || p.op == ops::posv; }
  static bool solves(const Problem& p) { return p.op == ops::potrs || p.op == ops::posv; }
  static size_t slot_of_matrix(const Problem& p) { return solves(p) ? slot::a : slot::c; }

  TypedRoutine routine(const Problem& p, std::string_view name) const {
    return {api_.library, "cusolverDn", p.type, name};
  }

  std::unique_ptr<Plan> plan_on_stream(LibraryCall call, Size workspace_bytes) {
    return plan_of_call(
        [this, call = std::move(call)](Queue& queue, const Operands& x) {
          if (std::exchange(stream_, static_cast<cudaStream_t>(queue.native())) != queue.native())
            check(api_.cusolverDnSetStream(handle_.get(), stream_));
          call(queue, x);
        },
        workspace_bytes);
  }

  // potri has the arguments of potrf. The info of potrs, which we lack, goes into the workspace.
  std::unique_ptr<Plan> loop(const Problem& p) {
    const std::string name = p.op == ops::potri ? "potri" : "potrf";
    const cublasFillMode_t uplo = cublas_triangle(p.uplo);
    int size = 0;
    routine(p, name + "_bufferSize")(handle_.get(), uplo, i(p.n), Memory{}, i(layouts_for(p)[slot_of_matrix(p)].ld),
                                     &size);
    return plan_on_stream(
        [=, this, in_place = routine(p, name), potrs = routine(p, "potrs")](Queue&, const Operands& x) {
          const Matrix& a = x[slot_of_matrix(p)];
          for (Size matrix = 0; matrix < p.batch; ++matrix) {
            void* own = first_element(a.from(0, 0, matrix), p.type);
            if (p.op != ops::potrs)
              in_place(handle_.get(), uplo, i(p.n), own, i(a.ld), x.workspace, size, pointer_to<int>(x.info) + matrix);
            if (solves(p)) {
              potrs(handle_.get(), uplo, i(p.n), i(p.k), own, i(a.ld), first_element(x.c.from(0, 0, matrix), p.type),
                    i(x.c.ld), x.workspace);
            }
          }
        },
        Size{std::max(1, size)} * bytes_of(p.type));
  }

  // The batched solve takes one column at a time.
  std::unique_ptr<Plan> batched(const Problem& p) {
    std::vector<PointerTable> tables;
    tables.reserve(p.k);
    for (Size column = 0; column < p.k; ++column) tables.emplace_back(device_, p);
    return plan_on_stream(
        [this, p, potrf = routine(p, "potrfBatched"), potrs = routine(p, "potrsBatched"),
         matrices = PointerTable(device_, p), columns = std::move(tables)](Queue& queue, const Operands& x) mutable {
          const cublasFillMode_t uplo = cublas_triangle(p.uplo);
          const Matrix& a = x[slot_of_matrix(p)];
          void* table = matrices.of(a, queue);
          if (factors(p)) potrf(handle_.get(), uplo, i(p.n), table, i(a.ld), pointer_to<int>(x.info), i(p.batch));
          for (Size column = 0; column < p.k; ++column) {
            potrs(handle_.get(), uplo, i(p.n), 1, table, i(a.ld), columns[column].of(x.c.from(0, column), queue),
                  i(x.c.ld), x.workspace, i(p.batch));
          }
        },
        solves(p) ? sizeof(int) : 0);
  }

  std::unique_ptr<Plan> loop_of_trtri(const Problem& p) {
    const cublasFillMode_t uplo = cublas_triangle(p.uplo);
    const cublasDiagType_t diagonal = cublas_diagonal(p.diagonal);
    size_t on_device = 0;
    size_t on_host = 0;
    check(api_.cusolverDnXtrtri_bufferSize(handle_.get(), uplo, diagonal, p.n, cublas_type(p.type), nullptr,
                                           layouts_for(p)[slot::c].ld, &on_device, &on_host));
    return plan_on_stream(
        [=, this, scratch = std::vector<std::byte>(on_host)](Queue&, const Operands& x) mutable {
          for (Size matrix = 0; matrix < p.batch; ++matrix) {
            check(api_.cusolverDnXtrtri(handle_.get(), uplo, diagonal, p.n, cublas_type(p.type),
                                        first_element(x.c.from(0, 0, matrix), p.type), x.c.ld, x.workspace, on_device,
                                        scratch.data(), on_host, pointer_to<int>(x.info) + matrix));
          }
        },
        static_cast<Size>(on_device));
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
