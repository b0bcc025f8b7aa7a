#include "device/cuda/cuda_device.hpp"
#include "device/host/host_device.hpp"
#include "kernels/libraries/adapters.hpp"

namespace tilefit {

const std::vector<LibraryEntry>& known_libraries() {
  static const std::vector<LibraryEntry> libraries{
#ifdef TILEFIT_HAS_CUDA
      {"cublas", cuda::open_twin_of, load_cublas},
      {"cusolver", cuda::open_twin_of, load_cusolver},
#endif
      {"clblast", nullptr, load_clblast},
      {"openblas", host::open_twin_of, load_openblas},
  };
  return libraries;
}

}  // namespace tilefit
