// Reads a table or a setting that a user has named.
#pragma once

#include <cerrno>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tilefit {

constexpr std::int64_t most_input_bytes = std::int64_t{64} << 20;

// Throws Fault::invalid_argument, with the cause.
inline std::string read_input(const Path& path) {
  std::optional<std::string> bytes = read_file(path, most_input_bytes);
  if (bytes) return std::move(*bytes);
  const std::string cause = errno == EFBIG
                                ? fmt::format("it is larger than the limit of {} MiB", most_input_bytes >> 20)
                                : system_error_text();
  fail(Fault::invalid_argument, "cannot read {}: {}", printable(path.string()), cause);
}

}  // namespace tilefit
