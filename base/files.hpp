// Paths, the environment and file locks: all that a port has to change about files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tilefit {

using Path = std::filesystem::path;

// The variable's value; empty if it is not set.
std::string environment(const char* name);

// Both are empty when the environment names no home.
Path default_database_path();
Path default_cache_path();

// A folder that all users of this machine share.
Path shared_lock_folder();

// What errno says, in words.
std::string system_error_text();

// Nothing if the file cannot be read; errno then says why, which is EFBIG if it has more than `most_bytes`.
std::optional<std::string> read_file(const Path& path, std::int64_t most_bytes = INT64_MAX);

// Writes beside the path and renames, so that a reader sees the old file or the new one. Makes missing folders.
// Both give false, with errno, if they fail, and leave nothing behind, also where a signal ends the process.
bool publish_file(const Path& path, std::string_view bytes);
// The same for a file that a user has named. It is written through links, keeps its permissions, and is on the disk
// before it replaces the old one. One that is read-only is refused, and a pipe or a device is written to.
bool save_file(const Path& path, std::string_view bytes);

// Writing beyond this would raise SIGXFSZ.
std::int64_t largest_file_bytes();

// Also through links. False if either is missing.
bool is_same_file(const Path& a, const Path& b);

// Makes the folder if it is missing, and says whether files can be made in it.
bool make_writable_folder(const Path& folder);

// An open file descriptor. Closing it releases its lock, and so does the death of the process.
class File {
 public:
  enum class Lock { shared, exclusive };

  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  // For reading and writing; made if it is missing.
  static File open(const Path& path);
  // For locking alone, whichever user made it.
  static File open_shared_lock(const Path& path);

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

  // False only if somebody else holds the lock: a file system without locks grants them all.
  bool try_lock(Lock kind) const;
  void lock(Lock kind) const;
  void unlock() const;

  std::int64_t size() const;
  std::string read_at(std::int64_t offset, size_t count) const;
  bool write_at(std::int64_t offset, std::string_view bytes) const;
  // All of it or nothing. Others that write must be locked out.
  bool append(std::string_view bytes) const;

 private:
  int descriptor_ = -1;
};

// A fresh folder under the system's temporary one, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace tilefit
