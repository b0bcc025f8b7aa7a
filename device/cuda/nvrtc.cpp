#include "device/cuda/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "device/error.hpp"
#include "device/shared_library.hpp"
#include "device/text.hpp"
#include "embedded/device/cuda/prelude.cu.hpp"

namespace tilefit::cuda {
namespace {

struct Nvrtc {
  SharedLibrary library{"libnvrtc.so.13", "libnvrtc.so.12", "/usr/local/cuda/lib64/libnvrtc.so"};
  TILEFIT_SYMBOL(nvrtcVersion);
  TILEFIT_SYMBOL(nvrtcGetErrorString);
  TILEFIT_SYMBOL(nvrtcGetNumSupportedArchs);
  TILEFIT_SYMBOL(nvrtcGetSupportedArchs);
  TILEFIT_SYMBOL(nvrtcCreateProgram);
  TILEFIT_SYMBOL(nvrtcDestroyProgram);
  TILEFIT_SYMBOL(nvrtcCompileProgram);
  TILEFIT_SYMBOL(nvrtcGetProgramLogSize);
  TILEFIT_SYMBOL(nvrtcGetProgramLog);
  TILEFIT_SYMBOL(nvrtcGetCUBINSize);
  TILEFIT_SYMBOL(nvrtcGetCUBIN);
};

const Nvrtc& nvrtc() { return loaded_once<Nvrtc>(); }

void check(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) fail(Fault::build, "NVRTC failed with {}", nvrtc().nvrtcGetErrorString(status));
}

struct Destroy {
  void operator()(nvrtcProgram program) const { nvrtc().nvrtcDestroyProgram(&program); }
};

std::string fetch(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t*),
                  nvrtcResult (*get)(nvrtcProgram, char*)) {
  size_t size = 0;
  check(measure(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

}  // namespace

CompilerVersion compiler_version() {
  CompilerVersion version;
  check(nvrtc().nvrtcVersion(&version.major, &version.minor));
  return version;
}

bool compiles_for(int capability) {
  int count = 0;
  check(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check(nvrtc().nvrtcGetSupportedArchs(known.data()));
  return std::ranges::count(known, capability) > 0;
}

std::string compile_to_binary(const std::string& source, const std::string& options) {
  nvrtcProgram made = nullptr;
  check(nvrtc().nvrtcCreateProgram(&made, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy> program(made);
  const std::vector<std::string_view> parts = split(options, ' ');
  const std::vector<std::string> words(parts.begin(), parts.end());
  std::vector<const char*> pointers(words.size());
  std::ranges::transform(words, pointers.begin(), &std::string::c_str);
  if (nvrtc().nvrtcCompileProgram(made, static_cast<int>(pointers.size()), pointers.data()) != NVRTC_SUCCESS) {
    const std::string log = fetch(made, nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog);
    fail(Fault::build, "NVRTC failed: {}", trim(log.substr(0, std::min<size_t>(log.find('\0'), 1500))));
  }
  return fetch(made, nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN);
}

std::string compiler_options(int capability, int register_cap) {
  return fmt::format("-arch=sm_{}{} -std=c++17 -w -DREGISTER_LIMIT={}", capability,
                     capability == warp_group_capability ? "a" : "", register_cap);
}

std::string_view compiler_prelude() { return embedded::device_cuda_prelude; }

}  // namespace tilefit::cuda
