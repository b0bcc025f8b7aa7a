#include "dispatch/blas/offload.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <unordered_set>

#include "db/store.hpp"
#include "device/text.hpp"
#include "dispatch/crossover.hpp"
#include "dispatch/host/host_handle.hpp"
#include "dispatch/stored.hpp"

namespace tilefit::blas {
namespace {

enum class Mode { automatic, always, never };

void say(std::string_view text) { std::fputs(fmt::format("tilefit: {}\n", text).c_str(), stderr); }

Mode wanted_mode() {
  const std::string value = environment("TILEFIT_OFFLOAD");
  if (value.empty() || value == "auto") return Mode::automatic;
  if (value == "always") return Mode::always;
  if (value != "never") {
    say(fmt::format("TILEFIT_OFFLOAD is '{}'; give auto, always or never. Nothing is offloaded", printable(value)));
  }
  return Mode::never;
}

// The user's come first.
std::vector<db::DeviceCeilings> stored_ceilings() {
  std::vector<db::DeviceCeilings> all;
  for (const Path& path : {default_database_path(), Path(environment("TILEFIT_SITE_DB"))}) {
    try {
      if (!path.empty()) std::ranges::move(db::Store::open_for_reading(path).all_ceilings(), std::back_inserter(all));
    } catch (const db::Error&) {
      // It has no crossovers then.
    }
  }
  return all;
}

// One for each process. It is never destroyed: calls may come from other libraries' destructors.
class Offloader {
 public:
  explicit Offloader(bool may_use_driver) : mode_(may_use_driver ? wanted_mode() : Mode::never) {}

  bool has_touched_driver() const { return has_touched_driver_ || mode_ == Mode::never; }

  bool wants_device(const Problem& p) {
    if (mode_ != Mode::automatic) return mode_ == Mode::always;
    if (std::max({p.m, p.n, p.k}) < least_crossover) return false;
    std::call_once(has_read_, [&] { stored_ = stored_ceilings(); });
    return std::ranges::any_of(stored_, [&](const db::DeviceCeilings& entry) {
      return is_past_crossover(p, entry.ceilings) && handle() != nullptr &&
             has_backend_of(entry.device, handle()->device_info());
    });
  }

  bool run(const std::function<Call()>& make_call) {
    if (handle() == nullptr) return false;
    try {
      handle()->run(make_call(), nullptr);
      return true;
    } catch (const ResultLost& error) {
      give_up(error.what());
    } catch (const std::exception& error) {
      log_once(fmt::format("a call stays on the host: {}", error.what()));
      return false;
    }
  }

  void note_host_call(const Problem& p) {
    if (logs_) log_once(log_words(p) + " kernel=host");
  }

 private:
  // Null where there is no device.
  tilefit_handle_s* handle() {
    std::call_once(has_opened_, [&] {
      has_touched_driver_ = true;
      try {
        handle_ = make_host_handle("", {});
      } catch (const std::exception& error) {
        log_once(fmt::format("all calls stay on the host: {}", error.what()));
      }
    });
    return handle_.get();
  }

  void log_once(const std::string& line) {
    if (!logs_) return;
    const std::scoped_lock lock(log_mutex_);
    if (logged_.insert(line).second) say(line);
  }

  const Mode mode_;
  const bool logs_ = wants_log(environment("TILEFIT_LOG"));
  std::once_flag has_read_;
  std::vector<db::DeviceCeilings> stored_;
  std::once_flag has_opened_;
  std::atomic<bool> has_touched_driver_ = false;
  std::unique_ptr<tilefit_handle_s> handle_;
  std::mutex log_mutex_;
  std::unordered_set<std::string> logged_;
};

// BLAS has no handles, so this is the process's state. It takes no lock, which a fork could leave held.
struct Process {
  std::atomic<Offloader*> offloader = nullptr;
  std::atomic<bool> watches_forks = false;
  bool may_use_driver = true;
};

Process& process() {
  static constinit Process state;
  return state;
}

// A driver's threads are gone in the child, and so are those that held the old state's locks.
void start_anew_in_child() {
  const Offloader* parents = process().offloader.exchange(nullptr);
  if (parents != nullptr && parents->has_touched_driver()) process().may_use_driver = false;
}

Offloader& offloader() {
  Offloader* current = process().offloader.load(std::memory_order_acquire);
  if (current != nullptr) return *current;
  if (!process().watches_forks.exchange(true)) ::pthread_atfork(nullptr, nullptr, start_anew_in_child);
  auto made = std::make_unique<Offloader>(process().may_use_driver);
  return process().offloader.compare_exchange_strong(current, made.get()) ? *made.release() : *current;
}

}  // namespace

bool wants_device(const Problem& problem) noexcept { return offloader().wants_device(problem); }
bool ran_on_device(const std::function<Call()>& make_call) noexcept { return offloader().run(make_call); }
void note_host_call(const Problem& problem) noexcept { offloader().note_host_call(problem); }

void give_up(std::string_view reason) noexcept {
  say(reason);
  std::abort();
}

}  // namespace tilefit::blas
