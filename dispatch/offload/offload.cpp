// Decides whether a call of the drop-in BLAS goes to the device, and runs it there.
#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <unordered_set>

#include "db/store.hpp"
#include "device/driver_scope.hpp"
#include "dispatch/host/host_handle.hpp"
#include "dispatch/offload/blas_call.hpp"
#include "dispatch/offload/crossover.hpp"
#include "dispatch/select/stored.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit::blas {
namespace {

void say(std::string_view text) { std::fputs(fmt::format("tilefit: {}\n", text).c_str(), stderr); }

struct TunedDevice {
  db::DeviceRow device;
  TunedSettings settings;
};

// The user's come first.
std::vector<TunedDevice> tuned_devices() {
  std::vector<TunedDevice> all;
  for (const Path& path : {default_database_path(), Path(environment("TILEFIT_SITE_DB"))}) {
    if (path.empty()) continue;
    try {
      for (const db::DeviceCeilings& entry : db::Store::open_for_reading(path).all_ceilings())
        all.push_back({entry.device, TunedSettings(entry.ceilings)});
    } catch (const db::Error&) {
      // It has no crossovers then.
    }
  }
  return all;
}

// With k = 0, a product still scales its output.
bool is_empty(const Problem& p) { return p.n == 0 || (p.op->has_m && p.m == 0) || (p.op == ops::potrs && p.k == 0); }

// One for each process. It is never destroyed: calls may come from other libraries' destructors.
class Offloader {
 public:
  // `may_take` is false where the device would not compute what the host would.
  Answer answer(const Offer& offer, bool may_take) {
    const Problem problem = problem_of(offer.request);
    const bool has_host = offer.host != nullptr;
    if (is_empty(problem) && has_host) return declined;
    if (!has_host || (may_take && wants_device(problem, offer.mode) && !offer.has_wide_integers(offer.host))) {
      const std::int32_t zero = first_zero_pivot(offer.request);
      if (zero != 0) *offer.request.info = zero;
      if (zero != 0 || is_empty(problem)) return done;
      if (problem.op == ops::posv) return wanted_in_steps;
      if (ran(offer.request)) return done;
    }
    if (logs_ && has_host) log_once(log_words(problem) + " kernel=host");
    return declined;
  }

  void log_once(const std::string& line) {
    if (!logs_) return;
    const std::scoped_lock lock(log_mutex_);
    if (logged_.insert(line).second) say(line);
  }

 private:
  // Loads no driver unless a stored crossover speaks for the problem.
  bool wants_device(const Problem& p, Mode mode) {
    if (mode != Mode::automatic) return mode == Mode::always;
    if (std::max({p.m, p.n, p.k}) < least_crossover) return false;
    if (p.op == ops::posv)
      return wants_device({.op = ops::potrf, .type = p.type, .n = p.n, .uplo = p.uplo}, mode) ||
             wants_device({.op = ops::potrs, .type = p.type, .n = p.n, .k = p.k, .uplo = p.uplo}, mode);
    std::call_once(has_read_, [&] { set_up([&] { stored_ = tuned_devices(); }); });
    return std::ranges::any_of(stored_, [&](const TunedDevice& entry) {
      return is_past_crossover(p, entry.settings) && handle() != nullptr &&
             has_backend_of(entry.device, handle()->device_info());
    });
  }

  // BLAS cannot say that it failed, and must not return a wrong result.
  bool ran(const Request& request) {
    if (handle() == nullptr) return false;
    try {
      std::optional<PackedVector> vector;
      if (request.routine == Routine::trsv) vector.emplace(request);
      Call call = call_of(vector ? vector->request() : request);
      handle()->run(call, nullptr);
      if (vector) vector->give_back();
      return true;
    } catch (const ResultLost& error) {
      say(error.what());
      std::abort();
    } catch (const std::exception& error) {
      log_once(fmt::format("a call stays on the host: {}", error.what()));
      return false;
    }
  }

  // Null where there is no device.
  tilefit_handle_s* handle() {
    std::call_once(has_opened_, [&] {
      try {
        set_up([&] { handle_ = make_host_handle("", {}); });
      } catch (const std::exception& error) {
        log_once(fmt::format("all calls stay on the host: {}", error.what()));
      }
    });
    return handle_.get();
  }

  const bool logs_ = wants_log(environment("TILEFIT_LOG"));
  std::once_flag has_read_;
  std::vector<TunedDevice> stored_;
  std::once_flag has_opened_;
  std::unique_ptr<tilefit_handle_s> handle_;
  std::mutex log_mutex_;
  std::unordered_set<std::string> logged_;
};

// BLAS has no handles, so this is the process's state. A forked child starts anew, as the threads that held the old
// one's locks are gone.
Offloader& offloader() {
  static constinit std::atomic<Offloader*> current = nullptr;
  static constinit std::atomic<bool> watches_forks = false;
  Offloader* known = current.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  if (!watches_forks.exchange(true)) ::pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
  auto made = std::make_unique<Offloader>();
  return current.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

}  // namespace
}  // namespace tilefit::blas

// Interval arithmetic counts on the host's BLAS to round as the thread is set to, and devices do not.
int tilefit_internal_offload_1(const tilefit::blas::Offer* offer) noexcept {
  using namespace tilefit;
  if (const int position = blas::first_illegal_argument(offer->request)) return position;
  const bool may_take = rounds_to_nearest();
  const CallScope scope;
  try {
    return blas::offloader().answer(*offer, may_take);
  } catch (const std::exception&) {
    return blas::declined;  // Nothing has been changed.
  }
}
