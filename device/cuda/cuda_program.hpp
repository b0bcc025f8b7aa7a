// A loaded module and its kernels.
#pragma once

#include "device/cuda/context.hpp"

namespace tilefit::cuda {

// Throws Fault::build. Kernels start early only where `overlaps_launches`.
std::unique_ptr<Program> load_program(Context context, std::string binary, bool overlaps_launches);

}  // namespace tilefit::cuda
