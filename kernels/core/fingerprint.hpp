// The hash under which a variant's trials and winners are stored.
#pragma once

#include <string>
#include <string_view>

namespace tilefit {

// Of the variant's revision and all its device source.
std::string stored_hash_of(std::string_view source);

}  // namespace tilefit
