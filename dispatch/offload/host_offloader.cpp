#include "dispatch/offload/host_offloader.hpp"

#include "db/store.hpp"
#include "device/driver_scope.hpp"
#include "dispatch/host/host_handle.hpp"
#include "dispatch/offload/blas_call.hpp"
#include "dispatch/offload/crossover.hpp"
#include "dispatch/select/stored.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

using namespace preload;

constexpr std::string_view library = "BLAS";
constexpr std::string_view no_device = "there is no device";

// What runs on a device for the problem.
std::vector<Problem> steps_of(const Problem& p) {
  std::vector<Problem> steps{p};
  if (p.op == ops::posv) {
    steps = {{.op = ops::potrf, .type = p.type, .n = p.n, .uplo = p.uplo},
             {.op = ops::potrs, .type = p.type, .n = p.n, .k = p.k, .uplo = p.uplo}};
  }
  for (Problem& step : steps) step.align = packed_align(step);
  return steps;
}

}  // namespace

int HostOffloader::answer(const Offer& offer, bool rounds_to_nearest) {
  if (const int position = blas::first_illegal_argument(offer.request)) {
    log_.passed_on(library, blas::op_of(offer.request), "an argument is illegal");
    return position;
  }
  const Problem problem = blas::problem_of(offer.request);
  if (blas::is_empty(problem) && offer.has_host) return declined;
  std::string_view reason;
  if (offer.has_host)
    reason = rounds_to_nearest ? obstacle(problem, offer.mode) : "the thread does not round to the nearest";
  if (reason.empty()) {
    const std::int32_t zero = blas::first_zero_pivot(offer.request);
    if (zero != 0) *offer.request.info = zero;
    if (zero != 0 || blas::is_empty(problem)) return done;
    if (problem.op == ops::posv) return wanted_in_steps;
    if (ran(offer.request)) {
      log_.taken(library, problem);
      return done;
    }
    reason = handle() == nullptr ? no_device : "the device cannot run it";
  }
  if (!offer.has_host) return declined;
  for (const Problem& step : steps_of(problem)) log_.passed_on(library, "host", step, reason);
  return declined;
}

// The user's come first.
std::vector<HostOffloader::TunedDevice> HostOffloader::tuned_devices() {
  std::vector<TunedDevice> all;
  for (const Path& path : usual_databases()) {
    try {
      for (const db::DeviceCeilings& entry : db::Store::open_for_reading(path).all_ceilings())
        all.push_back({entry.device, TunedSettings(entry.ceilings)});
    } catch (const db::Error&) {
      // It has no crossovers then.
    }
  }
  return all;
}

std::string_view HostOffloader::obstacle(const Problem& p, Mode mode) {
  if (mode != Mode::automatic) return mode == Mode::always ? "" : offload_is_off;
  if (std::max({p.m, p.n, p.k}) < blas::least_crossover) return "it is too small for a device";
  std::call_once(has_read_, [&] { set_up([&] { stored_ = tuned_devices(); }); });
  std::string_view reason;
  for (const Problem& step : steps_of(p)) {
    reason = obstacle_by_crossover(step);
    if (reason.empty()) break;
  }
  return reason;
}

// Loads no driver unless a stored crossover speaks for the problem.
std::string_view HostOffloader::obstacle_by_crossover(const Problem& problem) {
  std::string_view reason = "no crossover is stored; `tilefit tune` measures them, given a minute or more";
  for (const auto& [device, settings] : stored_) {
    const std::optional<Size> order = crossover_of(problem, settings);
    if (!order) continue;
    if (!is_past_crossover(problem, settings)) {
      reason = *order == 0 ? "the device was never faster than the host" : "it is below the device's crossover";
      continue;
    }
    if (handle() == nullptr) return no_device;
    if (has_backend_of(device, handle()->device_info())) return "";
    reason = "the stored crossover is another device's";
  }
  return reason;
}

// BLAS cannot say that it failed, and must not return a wrong result.
bool HostOffloader::ran(const blas::Request& request) {
  if (handle() == nullptr) return false;
  try {
    std::optional<blas::PackedVector> vector;
    if (request.routine == blas::Routine::trsv) vector.emplace(request);
    Call call = blas::call_of(vector ? vector->request() : request);
    handle()->run(call, nullptr);
    if (vector) vector->give_back();
    return true;
  } catch (const ResultLost& error) {
    say(error.what());
    std::abort();
  } catch (const std::exception& error) {
    log_.log_once(fmt::format("a call stays on the host: {}", error.what()));
    return false;
  }
}

// Null where there is no device.
tilefit_handle_s* HostOffloader::handle() {
  std::call_once(has_opened_, [&] {
    try {
      set_up([&] { handle_ = make_host_handle("", {}); });
    } catch (const std::exception& error) {
      log_.log_once(fmt::format("all calls stay on the host: {}", error.what()));
    }
  });
  return handle_.get();
}

}  // namespace tilefit
