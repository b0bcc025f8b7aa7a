// The worker's side.
#pragma once

#include "kernels/registry.hpp"

namespace tilefit {

// Answers the parent's requests until it hangs up.
void serve_tuner(const Registry& registry);

}  // namespace tilefit
