// Text as editors and spreadsheets save it.
#pragma once

#include <string>
#include <string_view>

namespace tilefit {

// In UTF-8, with plain line ends and plain spaces, and no byte-order marks: files that were joined have several.
// Throws Fault::invalid_argument, with the name and the cause.
std::string plain_text(std::string_view bytes, const std::string& name);

}  // namespace tilefit
