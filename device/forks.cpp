#include "device/forks.hpp"

#include <pthread.h>

#include <atomic>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process/signals.hpp"
#include "base/text.hpp"

namespace tilefit {
namespace {

std::atomic<bool>& lost() {
  static constinit std::atomic<bool> flag = false;
  return flag;
}

}  // namespace

void note_driver_use() {
  require_drivers();
  [[maybe_unused]] static const int once = ::pthread_atfork(nullptr, nullptr, [] {
    lost() = true;
    WaitableChildren::end_all_after_fork();
  });
}

bool has_lost_drivers() { return lost().load(std::memory_order_relaxed); }

void require_drivers() {
  if (has_lost_drivers()) note_lost_drivers();
}

void note_lost_drivers() {
  lost() = true;
  fail(Fault::no_device,
       "this process was forked after a driver had started, and drivers do not survive that; fork before the first "
       "handle is made, or start a new program");
}

// The process's flags are the seventh word after its name, which may hold any character.
bool is_forked_child() {
  constexpr std::int64_t forked_without_exec = 0x40;
  const std::string status = read_file("/proc/self/stat").value_or("");
  const std::vector<std::string_view> words = split(std::string_view(status).substr(status.rfind(')') + 1), ' ');
  return words.size() > 7 && (parse_integer(words[7]).value_or(0) & forked_without_exec) != 0;
}

}  // namespace tilefit
