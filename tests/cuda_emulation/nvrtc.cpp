// An NVRTC whose binaries are OpenCL C, for the emulated driver. It serves portable kernels alone.
#include <nvrtc.h>

#include <string>

#include "embedded/device/cuda/prelude.cu.hpp"
#include "embedded/device/opencl/prelude.cl.hpp"

struct _nvrtcProgram {  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming): NVIDIA's name.
  std::string text;
};

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
nvrtcResult nvrtcVersion(int* major, int* minor) { return *major = 13, *minor = 0, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return *count = 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetSupportedArchs(int* known) { return *known = 80, NVRTC_SUCCESS; }
const char* nvrtcGetErrorString(nvrtcResult /*status*/) { return "an emulated failure"; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/, int /*headers*/,
                               const char* const* /*texts*/, const char* const* /*names*/) {
  using namespace tilefit::embedded;
  *program =
      new _nvrtcProgram{std::string(device_opencl_prelude) + (source + std::string_view(device_cuda_prelude).size())};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) { return delete *program, NVRTC_SUCCESS; }
nvrtcResult nvrtcCompileProgram(nvrtcProgram /*program*/, int /*count*/, const char* const* /*options*/) {
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram /*program*/, size_t* size) { return *size = 0, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram /*program*/, char* /*log*/) { return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  return *size = program->text.size(), NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* binary) {
  return program->text.copy(binary, program->text.size()), NVRTC_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
