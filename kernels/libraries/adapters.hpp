// What the libraries' adapters share.
#pragma once

#include <functional>

#include "base/shared_library.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/scope.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/libraries/libraries.hpp"

namespace tilefit {

std::unique_ptr<Library> load_cublas(Device& device, const LibraryOptions& options);
std::unique_ptr<Library> load_cublaslt(Device& device, const LibraryOptions& options);
std::unique_ptr<Library> load_cusolver(Device& device, const LibraryOptions& options);
std::unique_ptr<Library> load_clblast(Device& device, const LibraryOptions& options);
std::unique_ptr<Library> load_openblas(Device& device, const LibraryOptions& options);

// So many of the algorithms that its heuristic suggests are tried.
constexpr int cublaslt_suggestions = 16;

using LibraryCall = std::function<void(Queue&, const Operands&)>;

// A plan that is one call into a library.
inline std::unique_ptr<Plan> plan_of_call(LibraryCall call, Size workspace_bytes = 0) {
  return plan_of(
      [call = std::move(call)](Queue& queue, const Operands& x) { queue.call_natively([&] { call(queue, x); }); },
      workspace_bytes);
}

inline std::vector<std::unique_ptr<Plan>> one_plan(LibraryCall call, Size workspace_bytes = 0) {
  std::vector<std::unique_ptr<Plan>> plans;
  plans.push_back(plan_of_call(std::move(call), workspace_bytes));
  return plans;
}

// One matrix of a batch, where memory is a pointer.
template <class T>
T* pointer_to(const Matrix& matrix, Size index = 0) {
  return static_cast<T*>(matrix.memory) + matrix.offset + index * matrix.stride;
}

// Gives `make(T{}, letter)` for the four types of BLAS, whose letters are s, d, c and z; and no plan for another.
template <class Make>
std::vector<std::unique_ptr<Plan>> for_blas_type(Type type, Make make) {
  if (type == Type::f32) return make(float{}, 's');
  if (type == Type::f64) return make(double{}, 'd');
  if (type == Type::c32) return make(std::complex<float>{}, 'c');
  if (type == Type::c64) return make(std::complex<double>{}, 'z');
  return {};
}

// A routine of one of those types, as "cublas" "trsm_v2" gives cublasStrsm_v2. Its arguments must have exactly the
// sizes of its parameters. It throws for a status other than 0.
class TypedRoutine {
 public:
  TypedRoutine(const SharedLibrary& library, std::string_view prefix, Type type, std::string_view name)
      : name_(fmt::format("{}{}{}", prefix, std::string_view("SDCZ").at(static_cast<size_t>(type)), name)),
        routine_(library.find<void()>(name_.c_str())) {}

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    if (const int status = reinterpret_cast<int (*)(Arguments...)>(routine_)(arguments...); status != 0)
      fail(Fault::device, "{} failed with status {}", name_, status);
  }

 private:
  std::string name_;
  void (*routine_)();
};

// The matrices of a variable batch that have the same assumed sizes. They are a strided batch.
struct SizeClass {
  Problem problem;
  Corner corner;
  Size period;  // From one to the next, in matrices of the whole batch.

  Operands operands_in(const Operands& all) const;
};

// Those that have work.
std::vector<SizeClass> size_classes(const Problem& p);

// The calls that the libraries have.
inline Scope library_gemm() { return {ops::gemm, blas_types | narrow_types, {"transa", "transb"}}; }
inline Scope library_potrf() { return {ops::potrf, blas_types, {"uplo"}}; }
inline bool is_library_rank_update(const Problem& p) {
  return (p.op == ops::syrk || p.op == ops::herk) && Scope(p.op, p.op->types, {"transa", "uplo"}).admits(p);
}

// Leading dimensions exceed the sizes by a few elements at most.
inline bool fits_int(const Problem& p) { return std::max({p.m, p.n, p.k, p.batch}) < (Size{1} << 31) - 64; }

}  // namespace tilefit
