#include "dispatch/cublas/route.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

namespace tilefit::cublas {

using namespace preload;

void* nvidia_routine(const void* caller, const char* symbol) {
  void* found = definition_beside(caller, symbol);
  if (found == nullptr) found = definition_for(caller, symbol);
  return found != nullptr ? found : any_definition(symbol);
}

std::optional<Precision> precision_of(cudaDataType first, cudaDataType second, cudaDataType third) {
  constexpr std::array types{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, CUDA_R_16F, CUDA_R_16BF};
  const auto* found = std::ranges::find(types, first);
  if (found == types.end() || second != first || third != first) return std::nullopt;
  return static_cast<Precision>(found - types.begin());
}

// cuSOLVER's other routines call cuBLAS too, and stay as NVIDIA made them.
bool Route::is_worth_offering() const {
  const auto [mode, notes_calls, is_read] = settings();
  if (is_within_host() || (mode == Mode::never && !notes_calls)) return false;
  enum Caller { application = 1, cusolver };
  if (binding_.trait == 0) {
    binding_.trait = is_defined_with(caller(), "cusolverDnCreate") ? cusolver : application;
    ::dlerror();
  }
  return binding_.trait == application;
}

template <class Handle, class Value>
bool Route::ask(HostSymbol& getter, Handle handle, Value& value) const {
  void* routine = getter.binding_for(binding_.routine).routine;
  return routine != nullptr && reinterpret_cast<int (*)(Handle, Value*)>(routine)(handle, &value) == 0;
}

bool Route::read_handle(cusolverDnHandle_t handle, Described& call) const {
  static constinit HostSymbol stream("cusolverDnGetStream", definition_beside);
  return ask(stream, handle, call.device.stream);
}

// A mode that lets cuBLAS be faster in a way that tilefit does not have is an obstacle too.
bool Route::read_handle(cublasHandle_t handle, Described& call) const {
  static constinit HostSymbol get_stream("cublasGetStream_v2", definition_beside);
  static constinit HostSymbol get_pointer_mode("cublasGetPointerMode_v2", definition_beside);
  static constinit HostSymbol get_math("cublasGetMathMode", definition_beside);
  static constinit HostSymbol get_multiprocessors("cublasGetSmCountTarget", definition_beside);
  auto& [request, device] = call;
  cublasPointerMode_t pointer_mode{};
  int flags = 0;
  int multiprocessors = 0;
  if (!ask(get_stream, handle, device.stream) || !ask(get_pointer_mode, handle, pointer_mode) ||
      !ask(get_math, handle, flags) || !ask(get_multiprocessors, handle, multiprocessors))
    return false;

  const int math = flags & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  const bool is_single = request.precision == Precision::s || request.precision == Precision::c;
  const bool asks_tensor_cores = math == CUBLAS_TF32_TENSOR_OP_MATH || math == CUBLAS_TENSOR_OP_MATH;
  const bool is_sgemm = request.precision == Precision::s && request.routine == Routine::gemm;
  if (is_sgemm && math == CUBLAS_TF32_TENSOR_OP_MATH && !device.names_compute_type) device.allows_tf32 = true;
  const bool is_known_mode = math == CUBLAS_DEFAULT_MATH || (asks_tensor_cores && (!is_single || device.allows_tf32));
  if (!is_known_mode) device.obstacle = "the handle's math mode is cuBLAS's own";
  if (multiprocessors != 0) device.obstacle = "the handle limits the multiprocessors";
  if (pointer_mode != CUBLAS_POINTER_MODE_HOST) device.obstacle = "alpha and beta are in device memory";
  return true;
}

}  // namespace tilefit::cublas
