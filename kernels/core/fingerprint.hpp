// The hash under which a variant's trials and winners are stored. When it changes, they are stale.
#pragma once

#include <array>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "device/dialect.hpp"

namespace tilefit {

// Device source without its comments, and with only the white space that the compiler needs.
std::string essence_of(std::string_view source);

// Of all that decides what a variant compiles to.
std::string fingerprint_of(int revision, const Dialect& dialect, const std::vector<std::string_view>& files);

// A variant's stored hashes, each worked out when it is first asked for.
class SourceHashes {
 public:
  SourceHashes(int revision, std::vector<std::string_view> files) : revision_(revision), files_(std::move(files)) {}

  // The fingerprint, or the released hash that it is declared equal to. Empty for an unknown back end.
  std::string_view for_backend(std::string_view backend) const;

 private:
  int revision_;
  std::vector<std::string_view> files_;
  mutable std::array<std::once_flag, dialects.size()> is_known_;
  mutable std::array<std::string, dialects.size()> hashes_;
};

}  // namespace tilefit
