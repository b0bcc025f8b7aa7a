// Compiled programs on disk. Every failure is a miss: nothing depends on the cache.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "device/device.hpp"

namespace tilefit {

class BinaryCache {
 public:
  static constexpr Size default_capacity = Size{512} << 20;

  // An empty path gives a cache that holds nothing.
  explicit BinaryCache(Path folder = {}, Size capacity = default_capacity);

  // Nothing if the entry is missing or damaged.
  std::optional<std::string> load(const std::string& key) const;

  // Then removes the entries that were used longest ago, until the rest fit the capacity. False, with errno, if the
  // entry cannot be written.
  bool store(const std::string& key, std::string_view binary) const;

  bool writable() const;
  const Path& folder() const { return folder_; }

 private:
  Path path_of(const std::string& key) const;
  void evict() const;

  Path folder_;
  Size capacity_;
};

}  // namespace tilefit
