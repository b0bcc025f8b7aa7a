#include "dispatch/api/handle.hpp"

#include "base/error.hpp"
#include "device/forks.hpp"

using tilefit::Call;

tilefit_handle_s::tilefit_handle_s(std::unique_ptr<tilefit::ProgrammableDevice> device,
                                   const tilefit_options_s& options, tilefit_location location,
                                   tilefit::GrowingBuffer workspace)
    : device_(std::move(device)),
      location_(location),
      kernels_(options.allowed_kernels()),
      dispatcher_(*device_, options.capped_for(device_->info(), location).dispatcher_settings()),
      workspace_(std::move(workspace)),
      recorder_(options.variable("TILEFIT_RECORD")) {}

void tilefit_handle_s::make_ready(Call& call) {
  latest_ = nullptr;
  if (!call.has_work) return;
  for (const tilefit::CallOperand& operand : call.operands) {
    tilefit::require(!operand.is_used() || operand.given.memory == nullptr || operand.given.location == location_,
                     "{} is not in {} memory, which this handle works on", operand.name, tilefit::name_of(location_));
  }
  if (call.problem.type == tilefit::Type::f32) call.problem.math = math_;
  arrange(call);
}

std::shared_ptr<const tilefit::Plan> tilefit_handle_s::select(const tilefit::Problem& problem, bool counts_in_32_bits) {
  const bool admits_libraries = kernels_ == tilefit::Kernels::any && counts_in_32_bits;  // As they do.
  const tilefit::Kernels kernels = admits_libraries ? tilefit::Kernels::any : tilefit::Kernels::own;
  latest_ = nullptr;
  const tilefit::Selection* selection = dispatcher_.selected(problem, kernels);
  if (selection == nullptr) {
    before_setup();
    selection = &dispatcher_.select(problem, kernels);
  }
  if (selection->plan->workspace_bytes() > workspace_.bytes()) before_setup();
  latest_ = selection;
  workspace_.at_least(selection->plan->workspace_bytes(), *device_);
  return selection->plan;
}

// In a forked child, the lock may be held by a thread that is gone.
std::unique_lock<std::mutex> tilefit_handle_s::take_turn() {
  tilefit::require_drivers();
  return std::unique_lock(mutex_);
}

void tilefit_handle_s::run(Call call, const tilefit_events* events) {
  for (const tilefit::CallOperand& operand : call.operands) {
    tilefit::require(!call.has_work || !operand.is_used() || operand.given.memory != nullptr, "{} is null",
                     operand.name);
  }
  const auto turn = take_turn();
  make_ready(call);
  execute(call, latest_ != nullptr ? latest_->plan.get() : nullptr, workspace_.buffer().get(), events);
  if (call.has_work) recorder_.count(call.problem);
}

void tilefit_handle_s::refuse_events(const tilefit_events* events) const {
  tilefit::require(events == nullptr || (events->wait_count == 0 && events->done == nullptr),
                   "events are for OpenCL handles, and this one works on {} memory", tilefit::name_of(location_));
}

void tilefit_handle_s::prepare(Call call) {
  const auto turn = take_turn();
  make_ready(call);
}

// The call itself comes last, as queries describe the latest.
void tilefit_handle_s::prepare_for_any_alpha(const Call& call) {
  const auto turn = take_turn();
  Call scaling = with_zero_alpha(call);
  Call whole = call.problem.op != tilefit::Op::trsm && call.problem.k == 0 ? scaling : call;
  dispatcher_.without_log([&] { make_ready(scaling); });
  make_ready(whole);
}

void tilefit_handle_s::set_math(tilefit::Math math) {
  const auto turn = take_turn();
  math_ = math;
}

const char* tilefit_handle_s::query(tilefit_query_key key) {
  const auto turn = take_turn();
  const bool chosen = latest_ != nullptr;
  switch (key) {
    case TILEFIT_QUERY_DEVICE: return device_->info().name.c_str();
    case TILEFIT_QUERY_DATABASE: return dispatcher_.catalog().status.c_str();
    case TILEFIT_QUERY_KERNEL: return chosen ? latest_->text.kernel.c_str() : "";
    case TILEFIT_QUERY_CONFIG: return chosen ? latest_->text.config.c_str() : "";
    case TILEFIT_QUERY_CHILDREN: return chosen ? latest_->text.children.c_str() : "";
    case TILEFIT_QUERY_ORIGIN: return chosen ? name_of(latest_->candidate.origin).data() : "";
    case TILEFIT_QUERY_MATCH: return chosen ? name_of(latest_->candidate.match).data() : "";
    case TILEFIT_QUERY_REASON: return chosen ? latest_->reason.c_str() : "";
    case TILEFIT_QUERY_CACHE: return dispatcher_.cache_failure().c_str();
    case TILEFIT_QUERY_RECORD: return recorder_.status().c_str();
  }
  tilefit::fail(tilefit::Fault::invalid_argument, "query: key is {}, not a tilefit_query_key", int{key});
}

tilefit::Size tilefit_handle_s::workspace_needed() {
  const auto turn = take_turn();
  return latest_ != nullptr ? latest_->plan->workspace_bytes() : 0;
}

tilefit::Size tilefit_handle_s::memory_held() {
  const auto turn = take_turn();
  return workspace_.bytes() + operand_bytes_held();
}

void* tilefit_handle_s::allocate_pinned(tilefit::Size /*bytes*/) {
  tilefit::fail(tilefit::Fault::invalid_argument, "pinned memory is for handles on host memory");
}

void tilefit_handle_s::free_pinned(void* /*memory*/) {
  tilefit::fail(tilefit::Fault::invalid_argument, "free_pinned: the memory is not from this handle");
}
