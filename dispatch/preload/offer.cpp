#include "dispatch/preload/offer.hpp"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "dispatch/preload/loader.hpp"

namespace tilefit::preload {
namespace {

Settings read_settings() {
  const auto is = [](const char* name, const char* value) {
    const char* given = std::getenv(name);
    return std::strcmp(given != nullptr ? given : "", value) == 0;
  };
  constexpr const char* mode = "TILEFIT_OFFLOAD";
  const bool logs = !is("TILEFIT_LOG", "") && !is("TILEFIT_LOG", "0");
  const Settings settings{is(mode, "") || is(mode, "auto") ? Mode::automatic
                          : is(mode, "always")             ? Mode::always
                                                           : Mode::never,
                          logs || !is("TILEFIT_RECORD", "") || !is(tally_variable, ""), true};
  if (settings.mode == Mode::never && !is(mode, "never"))
    std::fputs("tilefit: TILEFIT_OFFLOAD names no mode; give auto, always or never. Nothing is offloaded\n", stderr);
  return settings;
}

}  // namespace

// Here and below there is no lock, which a fork could leave held. Threads that come at once find the same.
Settings settings() {
  static constinit std::atomic<Settings> known;
  if (!known.load(std::memory_order_relaxed).is_read) known = read_settings();
  return known.load(std::memory_order_relaxed);
}

int offer(const blas::Request& request, bool has_host, const DeviceCall* on_device) {
  using Offload = decltype(&tilefit_internal_offload_2);
  static constinit std::atomic<Offload> offload = nullptr;
  const int error_before = errno;
  if (offload == nullptr) {
    const auto found = reinterpret_cast<Offload>(find_in_libtilefit("tilefit_internal_offload_2"));
    offload = found != nullptr ? found : [](const Offer*) noexcept -> int { return declined; };
  }
  const Offer offered{request, settings().mode, has_host, on_device};
  const int answer = offload.load()(&offered);
  errno = error_before;
  return answer;
}

}  // namespace tilefit::preload
