// The model-guided strategy.
#pragma once

#include <cstdint>
#include <memory>

#include "tuner/search/strategy.hpp"

namespace tilefit::search {

std::unique_ptr<Strategy> make_model_strategy(Domain domain, std::uint64_t seed);

}  // namespace tilefit::search
