// How a drop-in offers a call to libtilefit. A drop-in is in every process that it is preloaded into, so it needs
// nothing but the C library, and loads libtilefit only for a call that may be taken or has to be noted.
#pragma once

#include "dispatch/blas/request.hpp"

struct CUstream_st;

namespace tilefit::preload {

enum class Mode : char { automatic, always, never };

// What a call of cuBLAS or cuSOLVER has beyond BLAS's. Its operands and its `info` are in device memory.
struct DeviceCall {
  std::int64_t batch = 1;
  std::int64_t stride_a = 0;
  std::int64_t stride_b = 0;
  std::int64_t stride_c = 0;
  bool has_pointer_arrays = false;
  bool has_known_types = true;  // If not, the request's precision means nothing.
  bool names_compute_type = false;
  bool allows_tf32 = false;
  CUstream_st* stream = nullptr;
  const char* obstacle = nullptr;  // Why it cannot be taken, if the drop-in knows.
};

struct Offer {
  const blas::Request& request;
  Mode mode;
  bool has_host;  // A routine that takes whatever is declined.
  const DeviceCall* on_device;
};

// A positive answer is the position of an illegal argument. Only a call on the device can have `failed`.
enum Answer : int { declined = 0, done = -1, wanted_in_steps = -2, failed = -3 };

struct alignas(4) Settings {
  Mode mode = Mode::automatic;
  bool notes_calls = false;  // For a log, a workload file or a summary. All calls are offered then.
  bool is_read = false;
};

// `tilefit run` names the file of its summary with it.
constexpr const char* tally_variable = "TILEFIT_INTERNAL_TALLY";

Settings settings();

// It leaves errno as it was.
int offer(const blas::Request& request, bool has_host, const DeviceCall* on_device = nullptr);

}  // namespace tilefit::preload

// Not for applications. Its number changes with the structs above.
extern "C" [[gnu::visibility("default")]] int tilefit_internal_offload_2(const tilefit::preload::Offer* offer) noexcept;
