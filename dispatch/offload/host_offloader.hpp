// Decides whether a call of the drop-in BLAS goes to the device, and runs it there.
#pragma once

#include "db/records.hpp"
#include "dispatch/api/handle.hpp"
#include "dispatch/offload/call_log.hpp"
#include "dispatch/preload/offer.hpp"
#include "dispatch/select/tuned_settings.hpp"

namespace tilefit {

class HostOffloader {
 public:
  explicit HostOffloader(CallLog& log) : log_(log) {}

  // `rounds_to_nearest` is the calling thread's state: devices do, and the host's BLAS follows the thread.
  int answer(const preload::Offer& offer, bool rounds_to_nearest);

 private:
  struct TunedDevice {
    db::DeviceRow device;
    TunedSettings settings;
  };

  static std::vector<TunedDevice> tuned_devices();
  // Empty if there is none.
  std::string_view obstacle(const Problem& problem, preload::Mode mode);
  std::string_view obstacle_by_crossover(const Problem& problem);
  bool ran(const blas::Request& request);
  tilefit_handle_s* handle();

  CallLog& log_;
  std::once_flag has_read_;
  std::vector<TunedDevice> stored_;
  std::once_flag has_opened_;
  std::unique_ptr<tilefit_handle_s> handle_;
};

}  // namespace tilefit
