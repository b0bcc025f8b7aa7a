#include "device/cuda/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "device/dialect.hpp"

namespace tilefit::cuda {
namespace {

// The last is the toolkit's own, where the loader has not been told of it.
constexpr std::array library_names{"libnvrtc.so.13", "libnvrtc.so.12", "/usr/local/cuda/lib64/libnvrtc.so"};
// Earlier ones have no sm_90a.
constexpr int least_major = 12;

class Release : public Nvrtc {
 public:
  explicit Release(const char* library_name) : library{library_name} { check(nvrtcVersion(&major_, &minor_)); }

  std::string name() const override { return fmt::format("NVRTC {}.{}", major_, minor_); }

  void require_fit(int capability, int driver_major) const {
    if (major_ < least_major) fail(Fault::no_device, "{} is too old", name());
    if (major_ > driver_major) fail(Fault::no_device, "{} needs a driver for CUDA {}", name(), major_);
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    check(nvrtcGetSupportedArchs(known.data()));
    if (std::ranges::count(known, capability) == 0)
      fail(Fault::no_device, "{} does not compile for sm_{}", name(), capability);
  }

  std::string compile(const std::string& source, const std::string& options, std::string* log) const override {
    nvrtcProgram made = nullptr;
    check(nvrtcCreateProgram(&made, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
    const std::shared_ptr<void> owner(nullptr, [&](void*) { nvrtcDestroyProgram(&made); });
    const std::vector<std::string_view> parts = split(options, ' ');
    const std::vector<std::string> words(parts.begin(), parts.end());
    std::vector<const char*> pointers(words.size());
    std::ranges::transform(words, pointers.begin(), &std::string::c_str);
    const nvrtcResult status = nvrtcCompileProgram(made, static_cast<int>(pointers.size()), pointers.data());
    std::string said = fetch(made, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
    std::erase(said, '\0');
    if (status != NVRTC_SUCCESS) fail(Fault::build, "NVRTC failed: {}", trim(said.substr(0, 1500)));
    if (log != nullptr) *log = said;
    return fetch(made, nvrtcGetCUBINSize, nvrtcGetCUBIN);
  }

 private:
  void check(nvrtcResult status) const {
    if (status != NVRTC_SUCCESS) fail(Fault::build, "NVRTC failed with {}", nvrtcGetErrorString(status));
  }

  std::string fetch(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t*),
                    nvrtcResult (*get)(nvrtcProgram, char*)) const {
    size_t size = 0;
    check(measure(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  }

  SharedLibrary library;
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
  int major_ = 0;
  int minor_ = 0;
};

template <size_t index>
const Release& release() {
  struct Named final : Release {
    Named() : Release(library_names[index]) {}
  };
  return loaded_once<Named>();
}

}  // namespace

const Nvrtc& Nvrtc::for_device(int capability, int driver_major) {
  std::string reasons;
  for (const auto load : {release<0>, release<1>, release<2>}) {
    try {
      load().require_fit(capability, driver_major);
      return load();
    } catch (const Error& error) {
      if (!contains(reasons, error.what())) reasons += fmt::format("{}; ", error.what());
    }
  }
  fail(Fault::no_device,
       "{}install NVRTC from a CUDA toolkit, 12 or later, that suits the card and its driver, or use the card through "
       "OpenCL",
       reasons);
}

std::string compiler_options(int capability, int register_cap) {
  return fmt::format("-arch=sm_{}{} {} {}{}", capability, capability == warp_group_capability ? "a" : "",
                     cuda_dialect.usual_options, cuda_dialect.register_cap_option, register_cap);
}

std::string_view compiler_prelude() { return cuda_dialect.prelude; }

}  // namespace tilefit::cuda
