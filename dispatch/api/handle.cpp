#include "dispatch/api/handle.hpp"

#include "base/error.hpp"
#include "device/driver_scope.hpp"
#include "device/forks.hpp"
#include "dispatch/api/copies.hpp"
#include "dispatch/api/overlap.hpp"

using tilefit::Call;
using tilefit::PlannedCall;
using tilefit::require;

namespace {

void require_memory(const Call& call) {
  for (const tilefit::CallOperand& operand : call.operands)
    require(!call.has_work || !operand.is_used() || operand.given.memory != nullptr, "{} is null", operand.name);
}

}  // namespace

const char* tilefit::text_about(const Selection* selection, tilefit_query_key key) {
  if (selection == nullptr || !selection->plan) return "";
  if (key == TILEFIT_QUERY_PREDICTION) return selection->prediction.c_str();
  const auto& [kernel, config, children] = selection->text;
  return std::array{kernel.c_str(),
                    config.c_str(),
                    children.c_str(),
                    name_of(selection->candidate.origin).data(),
                    name_of(selection->candidate.match).data(),
                    selection->reason.c_str()}
      .at(key - TILEFIT_QUERY_KERNEL);
}

tilefit_handle_s::tilefit_handle_s(std::unique_ptr<tilefit::ProgrammableDevice> device,
                                   const tilefit_options_s& options, tilefit_location location,
                                   tilefit::GrowingBuffer workspace)
    : device_(std::move(device)),
      location_(location),
      kernels_(options.allowed_kernels()),
      dispatcher_(*device_, options.capped_for(device_->info(), location).dispatcher_settings(device_->info())),
      workspace_(std::move(workspace)),
      usual_record_(options.variable("TILEFIT_RECORD")) {
  if (!recorder_ && !usual_record_.empty()) dispatcher_.log("tilefit: TILEFIT_RECORD: " + recorder_.status());
}

void tilefit_handle_s::make_ready(Call& call) {
  latest_ = nullptr;
  if (!call.has_work) return;
  for (const tilefit::CallOperand& operand : call.operands) {
    require(!operand.is_used() || operand.given.memory == nullptr || operand.given.location == location_,
            "{} is not in {} memory, which this handle works on", operand.name, tilefit::name_of(location_));
  }
  arrange(call);
}

void tilefit_handle_s::arrange(Call& call) {
  inspect(call);
  require_no_overlap(call);
  call.problem.align = call.align();
  select(call.problem, call.counts_in_32_bits());
}

void tilefit_handle_s::take_math(Call& call) const {
  if (call.problem.type == tilefit::Type::f32) call.problem.math = math_;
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
  kept_workspace(selection->plan->workspace_bytes());
  latest_ = selection;
  return selection->plan;
}

tilefit::Memory tilefit_handle_s::kept_workspace(tilefit::Size bytes) {
  if (has_pool()) return nullptr;
  if (bytes > workspace_.bytes()) before_setup();
  return workspace_.at_least(bytes, *device_);
}

// In a forked child, the lock may be held by a thread that is gone.
tilefit_handle_s::Turn tilefit_handle_s::take_turn() {
  tilefit::require_drivers();
  return {tilefit::take_driver_turn(device_->info()), std::unique_lock(mutex_)};
}

void tilefit_handle_s::run(Call& call, const tilefit_events* events) {
  require_memory(call);
  const auto turn = take_turn();
  take_math(call);
  run_selected(call, events);
}

void tilefit_handle_s::run_selected(Call& call, const tilefit_events* events) {
  make_ready(call);
  const tilefit::Plan* plan = latest_ != nullptr ? latest_->plan.get() : nullptr;
  execute(call, plan, {nullptr, workspace_.buffer().get(), plan != nullptr && plan->workspace_bytes() > 0, events});
  if (call.has_work) recorder_.count(call.problem);
}

void tilefit_handle_s::run(const PlannedCall& planned, Call& call, const tilefit_launch& launch) {
  require((launch.stream == nullptr || location_ == TILEFIT_CUDA_MEMORY) &&
              (launch.queue == nullptr || location_ == TILEFIT_OPENCL_MEMORY) &&
              (launch.workspace == nullptr || location_ != TILEFIT_HOST_MEMORY),
          "launch: the stream, queue or workspace is not for a handle on {} memory", tilefit::name_of(location_));
  require_memory(call);
  const auto turn = take_turn();
  if (location_ == TILEFIT_HOST_MEMORY)
    return run_with_copies(call, [this, &launch](Call& strided) { run_selected(strided, launch.events); });

  void* const queue = launch.stream != nullptr ? static_cast<void*>(launch.stream) : launch.queue;
  tilefit::Destination to{queue != own_queue()->native() ? queue : nullptr, launch.workspace, false, launch.events};
  const tilefit::Plan* plan = call.has_work ? planned_kernel(planned, call, to.queue == nullptr) : nullptr;
  const tilefit::Size needed = plan != nullptr ? plan->workspace_bytes() : 0;
  if (needed == 0 || to.workspace == nullptr) {
    require(needed == 0 || to.queue == nullptr || has_pool(),
            "launch: on another stream or queue than its handle's, this plan needs a workspace of {} bytes",
            planned.workspace_bytes);
    to.workspace = kept_workspace(needed);
    to.uses_own_workspace = needed > 0;
  } else {
    inspect_workspace(to.workspace, needed);
  }
  execute(call, plan, to);
  if (call.has_work) recorder_.count(call.problem);
}

// A library's own handle serves one stream at a time.
const tilefit::Plan* tilefit_handle_s::planned_kernel(const PlannedCall& planned, Call& call, bool is_on_own_queue) {
  inspect(call);
  require_no_overlap(call);
  if (call.only_scales()) return planned.scaling.get();
  for (const tilefit::CallOperand& operand : std::span(call.operands).first(tilefit::slot::info)) {
    const int align = operand.matrix().align(operand.element_bytes);
    require(align >= planned.align || operand.is_pointer_array,
            "{} is aligned to {} bytes, and the plan was made for {}; give its descriptor that align", operand.name,
            align, planned.align);
  }
  call.problem.align = planned.align;
  const bool admits_selected =
      planned.own_kernel == planned.selection.plan || (is_on_own_queue && call.counts_in_32_bits());
  return (admits_selected ? planned.selection.plan : planned.own_kernel).get();
}

void tilefit_handle_s::refuse_events(const tilefit_events* events) const {
  require(events == nullptr || (events->wait_count == 0 && events->done == nullptr),
          "events are for OpenCL handles, and this one works on {} memory", tilefit::name_of(location_));
}

void tilefit_handle_s::set_math(tilefit::Math math) {
  const auto turn = take_turn();
  math_ = math;
}

void tilefit_handle_s::set_record(const char* path) {
  const auto turn = take_turn();
  tilefit::Recorder recorder(path != nullptr ? path : usual_record_);
  require(recorder || path == nullptr || *path == 0, "{}", recorder.status());
  recorder_ = std::move(recorder);
}

void tilefit_handle_s::synchronize() {
  tilefit::require_drivers();
  if (own_queue() != nullptr) own_queue()->finish();
}

const char* tilefit_handle_s::query(tilefit_query_key key) {
  const auto turn = take_turn();
  switch (key) {
    case TILEFIT_QUERY_DEVICE: return device_->info().name.c_str();
    case TILEFIT_QUERY_DATABASE: return dispatcher_.catalog().status.c_str();
    case TILEFIT_QUERY_KERNEL:
    case TILEFIT_QUERY_CONFIG:
    case TILEFIT_QUERY_CHILDREN:
    case TILEFIT_QUERY_ORIGIN:
    case TILEFIT_QUERY_MATCH:
    case TILEFIT_QUERY_PREDICTION:
    case TILEFIT_QUERY_REASON: return text_about(latest_, key);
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
