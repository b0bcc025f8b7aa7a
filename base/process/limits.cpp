#include "base/process/limits.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <thread>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit {
namespace {

bool can_map(std::int64_t bytes) {
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory != MAP_FAILED && ::munmap(memory, bytes) == 0;
}

bool can_start_threads(int count) try {
  std::mutex gate;
  std::vector<std::jthread> threads(count);
  const std::scoped_lock closed(gate);
  for (std::jthread& thread : threads) thread = std::jthread([&gate] { const std::scoped_lock passing(gate); });
  return true;
} catch (const std::system_error&) {
  return false;
}

bool can_open_files(int count) {
  std::vector<File> files(count);
  for (File& file : files) file = File(::open("/", O_PATH | O_CLOEXEC));
  return files.empty() || files.back();
}

// Where the system does not say, there is.
bool has_space(Path folder, std::int64_t bytes) {
  std::error_code error;
  while (folder.has_relative_path() && !std::filesystem::exists(folder, error)) folder = folder.parent_path();
  const std::filesystem::space_info space = std::filesystem::space(folder, error);
  return error || space.capacity == 0 ||
         (::geteuid() == 0 ? space.free : space.available) >= static_cast<size_t>(bytes);
}

}  // namespace

void require_resources(const Needs& needs, std::string_view purpose) {
  if (needs.memory_bytes > 0 && !can_map(needs.memory_bytes)) {
    fail(Fault::out_of_memory, "{} takes {} MiB more of memory than this process may have (ulimit -v and -d)", purpose,
         needs.memory_bytes >> 20);
  }
  if (!can_start_threads(needs.threads))
    fail(Fault::device, "{} takes more threads than this process may start (ulimit -u)", purpose);
  if (!can_open_files(needs.descriptors))
    fail(Fault::device, "{} takes more files than this process may open (ulimit -n)", purpose);
  if (needs.file_bytes > largest_file_bytes())
    fail(Fault::device, "{} takes larger files than this process may write (ulimit -f)", purpose);
  if (needs.file_bytes > 0 && !has_space(needs.folder, needs.file_bytes))
    fail(Fault::device, "{} takes space in {}, and that disk is full", purpose, printable(needs.folder.string()));
}

bool is_on_path(std::string_view program) {
  const std::string path = environment("PATH");
  return std::ranges::any_of(split(path, ':'), [&](std::string_view folder) {
    return !folder.empty() && ::access((Path(folder) / program).c_str(), X_OK) == 0;
  });
}

}  // namespace tilefit
