#include "device/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "device/error.hpp"

namespace tilefit {
namespace {

Path under_home(const char* xdg_variable, const char* fallback) {
  const Path named = environment(xdg_variable);
  if (named.is_absolute()) return named / "tilefit";
  const Path home = environment("HOME");
  return home.empty() ? Path() : home / fallback / "tilefit";
}

int flock_kind(File::Lock kind) { return kind == File::Lock::shared ? LOCK_SH : LOCK_EX; }

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Path default_database_path() {
  if (const std::string named = environment("TILEFIT_DB"); !named.empty()) return named;
  const Path folder = under_home("XDG_DATA_HOME", ".local/share");
  return folder.empty() ? folder : folder / "tuning.db";
}

Path default_cache_path() {
  const std::string named = environment("TILEFIT_CACHE");
  return named.empty() ? under_home("XDG_CACHE_HOME", ".cache") : Path(named);
}

// Not TMPDIR: schedulers give each job its own, and jobs must see each other's locks.
Path shared_lock_folder() { return "/tmp"; }

std::string system_error_text() { return std::generic_category().message(errno); }

std::optional<std::string> read_file(const Path& path) {
  const File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (true) {
    const ssize_t count = ::read(file.descriptor(), chunk.data(), chunk.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(chunk.data(), count);
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
}

bool is_same_file(const Path& a, const Path& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

bool make_writable_folder(const Path& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  return std::filesystem::is_directory(folder, ignored) && ::access(folder.c_str(), W_OK) == 0;
}

bool publish_file(const Path& path, std::string_view bytes) {
  if (path.has_parent_path() && !make_writable_folder(path.parent_path())) return false;
  std::string draft = path.string() + ".XXXXXX";
  const File file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return false;
  if (file.write_at(0, bytes) && ::fchmod(file.descriptor(), 0644) == 0 && ::rename(draft.c_str(), path.c_str()) == 0) {
    return true;
  }
  ::unlink(draft.c_str());
  return false;
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const Path& path) { return File(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)); }

File File::open_shared_lock(const Path& path) {
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  File made(::open(path.c_str(), flags | O_CREAT | O_EXCL, 0444));
  if (!made) return File(::open(path.c_str(), flags));
  ::fchmod(made.descriptor(), 0444);  // Whatever the umask, other users must be able to open it.
  return made;
}

bool File::try_lock(Lock kind) const {
  return ::flock(descriptor_, flock_kind(kind) | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void File::lock(Lock kind) const {
  while (::flock(descriptor_, flock_kind(kind)) != 0 && errno == EINTR) {
  }
}

void File::unlock() const { ::flock(descriptor_, LOCK_UN); }

std::int64_t File::size() const {
  struct stat status {};
  return ::fstat(descriptor_, &status) == 0 ? status.st_size : 0;
}

std::string File::read_at(std::int64_t offset, size_t count) const {
  std::string bytes(count, '\0');
  const ssize_t got = ::pread(descriptor_, bytes.data(), count, offset);
  bytes.resize(got > 0 ? got : 0);
  return bytes;
}

bool File::write_at(std::int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes.remove_prefix(count);
    offset += count;
  }
  return true;
}

TemporaryFolder::TemporaryFolder(const Path& parent) {
  const std::string within = parent.empty() ? environment("TMPDIR") : parent.string();
  std::string name = (within.empty() ? "/tmp" : within) + "/tilefit-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    fail(Fault::device, "cannot make a temporary folder {}: {}{}", name, system_error_text(),
         parent.empty() ? "; set TMPDIR" : "");
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tilefit
