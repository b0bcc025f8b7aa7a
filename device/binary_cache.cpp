#include "device/binary_cache.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace tilefit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".tilefit-binary";

// A truncated binary crashes some drivers, so each file starts with a hash of its key and its content.
std::string header_for(const std::string& key, std::string_view binary) { return hash_of(key + hash_of(binary)); }

}  // namespace

BinaryCache::BinaryCache(Path folder, Size capacity) : folder_(std::move(folder)), capacity_(capacity) {}

Path BinaryCache::path_of(const std::string& key) const { return folder_ / (key + std::string(extension)); }

bool BinaryCache::writable() const { return !folder_.empty() && make_writable_folder(folder_); }

std::optional<std::string> BinaryCache::load(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const std::optional<std::string> file = read_file(path_of(key));
  const size_t header_size = header_for(key, "").size();
  if (!file || file->size() <= header_size) return std::nullopt;
  std::string binary = file->substr(header_size);
  if (!file->starts_with(header_for(key, binary))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), ignored);
  return binary;
}

bool BinaryCache::store(const std::string& key, std::string_view binary) const {
  if (folder_.empty() || binary.empty()) return true;
  if (!publish_file(path_of(key), header_for(key, binary).append(binary))) return false;
  evict();
  return true;
}

void BinaryCache::evict() const {
  struct Entry {
    fs::file_time_type used;
    Size bytes;
    Path path;
  };
  std::vector<Entry> entries;
  Size total = 0;
  std::error_code error;
  for (fs::directory_iterator it(folder_, error); !error && it != fs::directory_iterator(); it.increment(error)) {
    if (it->path().extension() != extension) continue;
    std::error_code vanished;
    const auto bytes = static_cast<Size>(it->file_size(vanished));
    if (vanished) continue;
    entries.push_back({it->last_write_time(vanished), bytes, it->path()});
    total += bytes;
  }
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry& entry : entries) {
    if (total <= capacity_) break;
    fs::remove(entry.path, error);
    total -= entry.bytes;
  }
}

}  // namespace tilefit
