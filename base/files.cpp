#include "base/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "base/process/signals.hpp"

namespace tilefit {
namespace {

Path under_home(const char* xdg_variable, const char* fallback) {
  const Path named = environment(xdg_variable);
  if (named.is_absolute()) return named / "tilefit";
  const Path home = environment("HOME");
  return home.empty() ? Path() : home / fallback / "tilefit";
}

int flock_kind(File::Lock kind) { return kind == File::Lock::shared ? LOCK_SH : LOCK_EX; }

bool fail_with(int code) {
  errno = code;
  return false;
}

// Where a standard stream is closed, a new file gets its number, and then whatever the process prints.
File open_clear_of_streams(const Path& path, int flags, mode_t mode = 0666) {
  File file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file || file.descriptor() > STDERR_FILENO) return file;
  return File(::fcntl(file.descriptor(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

// The draft's name is short, as the path's own may be the longest that the system takes.
template <class Finish>
bool replace_file(const Path& path, std::string_view bytes, Finish finish) {
  if (path.has_parent_path() && !make_writable_folder(path.parent_path())) return false;
  std::random_device random;
  const Path draft = path.parent_path() / fmt::format(".tilefit-{:08x}{:08x}", random(), random());
  const BlockedSignals blocked;
  const File file = open_clear_of_streams(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return false;
  if (file.write_at(0, bytes) && finish(file) && ::rename(draft.c_str(), path.c_str()) == 0) return true;
  const int cause = errno;
  ::unlink(draft.c_str());
  return fail_with(cause);
}

// The last link may point at a file that is yet to be made.
Path behind_links(Path path) {
  std::error_code error;
  for (int links = 0; links < 40 && std::filesystem::is_symlink(path, error); ++links)
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  return path;
}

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

std::optional<std::string> read_file(const Path& path, std::int64_t most_bytes) {
  const File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  const std::int64_t size = file.size();  // 0 for a pipe.
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (std::max<std::int64_t>(size, std::ssize(bytes)) <= most_bytes) {
    const ssize_t count = ::read(file.descriptor(), chunk.data(), chunk.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(chunk.data(), count);
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
  errno = EFBIG;
  return std::nullopt;
}

bool is_same_file(const Path& a, const Path& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

bool make_writable_folder(const Path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  return error ? fail_with(error.value()) : ::access(folder.c_str(), W_OK) == 0;
}

bool publish_file(const Path& path, std::string_view bytes) {
  return replace_file(path, bytes, [](const File&) { return true; });
}

bool save_file(const Path& path, std::string_view bytes) {
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists ? ::access(path.c_str(), W_OK) != 0 : errno != ENOENT) return false;
  if (exists && !S_ISREG(old.st_mode)) {
    std::ofstream stream(path, std::ios::binary);
    return static_cast<bool>(stream << bytes << std::flush);
  }
  return replace_file(behind_links(path), bytes, [&](const File& file) {
    if (exists) {  // Only root may keep another owner, and some file systems have neither.
      std::ignore = ::fchown(file.descriptor(), ::geteuid() == 0 ? old.st_uid : -1, old.st_gid);
      ::fchmod(file.descriptor(), old.st_mode & 0777);
    }
    return ::fsync(file.descriptor()) == 0;
  });
}

std::int64_t largest_file_bytes() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  return static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, INT64_MAX));
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const Path& path) { return open_clear_of_streams(path, O_RDWR | O_CREAT); }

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
  if (offset + std::ssize(bytes) > largest_file_bytes()) return fail_with(EFBIG);
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes.remove_prefix(count);
    offset += count;
  }
  return true;
}

bool File::append(std::string_view bytes) const {
  const std::int64_t end = size();
  if (write_at(end, bytes)) return true;
  const int cause = errno;
  std::ignore = ::ftruncate(descriptor_, end);
  return fail_with(cause);
}

TemporaryFolder::TemporaryFolder() {
  const std::string within = environment("TMPDIR");
  std::string name = (within.empty() ? "/tmp" : within) + "/tilefit-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    fail(Fault::device, "cannot make a temporary folder {}: {}; set TMPDIR", name, system_error_text());
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tilefit
