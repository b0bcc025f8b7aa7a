// Offers each call of cuBLAS or cuSOLVER to libtilefit, and sends on what that declines with its arguments untouched.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <optional>

#include "dispatch/preload/forwarding.hpp"
#include "dispatch/preload/offer.hpp"

namespace tilefit::cublas {

using blas::Precision;
using blas::Routine;

// A call before its handle has been asked.
struct Described {
  blas::Request request;
  preload::DeviceCall device;
};

// The caller's own libraries come first: a process may hold two releases, whose handles do not mix.
void* nvidia_routine(const void* caller, const char* symbol);

// Nothing unless all the types are one that tilefit has.
std::optional<Precision> precision_of(cudaDataType first, cudaDataType second, cudaDataType third);

// A value that has no letter gets one that is illegal.
constexpr char letter_of(cublasOperation_t x) {
  return x == CUBLAS_OP_N ? 'N' : x == CUBLAS_OP_T ? 'T' : x == CUBLAS_OP_C ? 'C' : '?';
}
constexpr char letter_of(cublasFillMode_t x) {
  return x == CUBLAS_FILL_MODE_LOWER ? 'L' : x == CUBLAS_FILL_MODE_UPPER ? 'U' : '?';
}
constexpr char letter_of(cublasSideMode_t x) {
  return x == CUBLAS_SIDE_LEFT ? 'L' : x == CUBLAS_SIDE_RIGHT ? 'R' : '?';
}
constexpr char letter_of(cublasDiagType_t x) {
  return x == CUBLAS_DIAG_NON_UNIT ? 'N' : x == CUBLAS_DIAG_UNIT ? 'U' : '?';
}

inline Described with_pointer_arrays(Described call, std::int64_t batch) {
  call.device.batch = batch;
  call.device.has_pointer_arrays = true;
  return call;
}

// One call of an exported routine. Make it within that routine, whose return address it takes.
class Route : preload::Forwarder {
 public:
  explicit Route(preload::HostSymbol& symbol, const void* caller = __builtin_return_address(0))
      : Forwarder(caller), binding_(symbol.binding_for(this->caller())) {}

  template <class... Arguments>
  cublasStatus_t run(Described call, cublasHandle_t handle, Arguments... arguments) const {
    return run_or(CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_EXECUTION_FAILED, call, handle, arguments...);
  }

  template <class... Arguments>
  cusolverStatus_t run(Described call, cusolverDnHandle_t handle, Arguments... arguments) const {
    return run_or(CUSOLVER_STATUS_NOT_INITIALIZED, CUSOLVER_STATUS_EXECUTION_FAILED, call, handle, arguments...);
  }

 private:
  template <class Status, class Handle, class... Arguments>
  Status run_or(Status without_library, Status failure, Described& call, Handle handle, Arguments... arguments) const {
    if (binding_.routine == nullptr) return without_library;
    const bool is_offered = handle != nullptr && is_worth_offering() && read_handle(handle, call);
    const int answer = is_offered ? preload::offer(call.request, true, &call.device) : preload::declined;
    if (answer == preload::done) return Status{};
    return answer == preload::failed ? failure : call_host<Status>(binding_, handle, arguments...);
  }

  bool is_worth_offering() const;
  // False if the handle does not answer.
  bool read_handle(cublasHandle_t handle, Described& call) const;
  bool read_handle(cusolverDnHandle_t handle, Described& call) const;
  template <class Handle, class Value>
  bool ask(preload::HostSymbol& getter, Handle handle, Value& value) const;

  const preload::Binding& binding_;
};

}  // namespace tilefit::cublas

// The body of an exported routine. The arguments after `call` are the routine's own.
#define ROUTE(call, ...)                                                                           \
  static constinit tilefit::preload::HostSymbol symbol(__func__, tilefit::cublas::nvidia_routine); \
  return tilefit::cublas::Route(symbol).run(call, __VA_ARGS__)

// Gives X(letter, element type, precision, ...).
#define FOR_EACH_PRECISION(X, ...)           \
  X(S, float, Precision::s, __VA_ARGS__)     \
  X(D, double, Precision::d, __VA_ARGS__)    \
  X(C, cuComplex, Precision::c, __VA_ARGS__) \
  X(Z, cuDoubleComplex, Precision::z, __VA_ARGS__)
