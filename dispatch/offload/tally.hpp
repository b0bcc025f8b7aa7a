// Counts what became of the calls of a program and its children, in one file, for `tilefit run --summary`.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "base/files.hpp"

namespace tilefit {

class Tally {
 public:
  // The library, the routine with its type, and why the call was passed on: empty if it was taken.
  using Key = std::array<std::string, 3>;

  // An empty path counts nothing.
  explicit Tally(const Path& path) : file_(path.empty() ? File() : File::open(path)) {}

  explicit operator bool() const { return static_cast<bool>(file_); }

  // What a count has grown by is appended each time that it has grown by an eighth, so a killed process loses little.
  void count(const Key& key);
  void flush();

  // The sums over all processes.
  static std::map<Key, std::int64_t> read(const Path& path);

 private:
  struct Count {
    std::int64_t calls = 0;
    std::int64_t written = 0;
  };

  void write(const Key& key, Count& count);

  File file_;
  std::mutex mutex_;
  std::map<Key, Count> counts_;
};

}  // namespace tilefit
