#include <algorithm>

#include "device/cuda/discovery.hpp"
#include "device/host/host_device.hpp"
#include "kernels/libraries/adapters.hpp"

namespace tilefit {

const std::vector<LibraryEntry>& known_libraries() {
  static const std::vector<LibraryEntry> libraries{
#ifdef TILEFIT_HAS_CUDA
      {"cublas", "cuda", cuda::open_twin_of, load_cublas},
      {"cublaslt", "cuda", cuda::open_twin_of, load_cublaslt},
      {"cusolver", "cuda", cuda::open_twin_of, load_cusolver},
#endif
      {"clblast", "opencl", nullptr, load_clblast},
      {"openblas", "host", host::open_twin_of, load_openblas},
  };
  return libraries;
}

const LibraryEntry* find_library(std::string_view name) {
  const auto found = std::ranges::find(known_libraries(), name, &LibraryEntry::name);
  return found != known_libraries().end() ? &*found : nullptr;
}

std::unique_ptr<Library> load_library(std::string_view name, Device& device) {
  const LibraryEntry* entry = find_library(name);
  if (entry == nullptr) fail(Fault::no_device, "this build has no adapter for {}", name);
  return entry->load(device, {});
}

}  // namespace tilefit
