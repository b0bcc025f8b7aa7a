// Where the drop-ins enter libtilefit.
#include <pthread.h>

#include <atomic>

#include "device/driver_scope.hpp"
#include "dispatch/offload/host_offloader.hpp"
#ifdef TILEFIT_HAS_CUDA
#include "dispatch/offload/cuda_offloader.hpp"
#endif

namespace tilefit {
namespace {

// Never destroyed: calls may come from other libraries' destructors.
struct Offloaders {
  CallLog log;
  HostOffloader host{log};
#ifdef TILEFIT_HAS_CUDA
  CudaOffloader cuda{log};
#endif
};

// The drop-ins have no handles, so this is the process's state. A forked child starts anew, as the threads that held
// the old one's locks are gone. Of two threads that come at once, one leaves an unused state behind.
Offloaders& offloaders() {
  static constinit std::atomic<Offloaders*> current = nullptr;
  static constinit std::atomic<bool> watches_forks = false;
  Offloaders* known = current.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  if (!watches_forks.exchange(true)) ::pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
  auto* made = new Offloaders;
  return current.compare_exchange_strong(known, made) ? *made : *known;  // NOLINT(*.NewDeleteLeaks)
}

}  // namespace
}  // namespace tilefit

int tilefit_internal_offload_2(const tilefit::preload::Offer* offer) noexcept {
  using namespace tilefit;
  const bool rounds = rounds_to_nearest();
  const CallScope scope;
  try {
#ifdef TILEFIT_HAS_CUDA
    if (offer->on_device != nullptr) return offloaders().cuda.answer(*offer);
#endif
    return offer->on_device == nullptr ? offloaders().host.answer(*offer, rounds) : preload::declined;
  } catch (const std::exception&) {
    return preload::declined;  // Nothing has been changed.
  }
}
