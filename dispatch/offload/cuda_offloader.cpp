#include "dispatch/offload/cuda_offloader.hpp"

#include "device/cuda/cuda_queue.hpp"
#include "device/cuda/memory_pool.hpp"
#include "device/driver_scope.hpp"
#include "device/forks.hpp"
#include "dispatch/offload/blas_call.hpp"

namespace tilefit {
namespace {

using namespace preload;

// Past this many problems of a card the decisions are dropped. Their programs stay.
constexpr size_t most_decisions = 16384;

constexpr std::string_view came_in_capture = "it first came while its stream was being captured";
constexpr std::string_view not_ready = "its kernel is not compiled; the next `tilefit run` does that";

// Without its factors. Throws Fault::invalid_argument.
Call call_on_device(const blas::Request& x, const DeviceCall& device, bool may_use_tf32) {
  require(blas::first_illegal_argument(x) == 0, "an argument is illegal");
  Problem problem = blas::problem_of(x);
  problem.batch = device.batch;
  if (device.allows_tf32 && may_use_tf32) problem.math = Math::tf32;
  Call call =
      call_of(problem, false,
              {tilefit_cuda_matrix(x.a, x.lda, device.stride_a), tilefit_cuda_matrix(x.b, x.ldb, device.stride_b),
               tilefit_cuda_matrix(x.c, x.ldc, device.stride_c), tilefit_cuda_matrix(x.info, 1, 0)},
              device.has_pointer_arrays ? Batching::pointers : Batching::strided);
  for (CallOperand& operand : call.operands) operand.misalignment = operand.address() % max_align;
  call.problem.align = call.align();
  return call;
}

}  // namespace

CudaOffloader::CudaOffloader(CallLog& log) : log_(log), may_use_tf32_(environment("NVIDIA_TF32_OVERRIDE") != "0") {}

int CudaOffloader::answer(const Offer& offer) {
  const blas::Request& request = offer.request;
  const bool is_blas = request.routine == blas::Routine::gemm || request.routine == blas::Routine::trsm;
  const std::string_view library = is_blas ? "cuBLAS" : "cuSOLVER";
  std::optional<Call> call;
  try {
    if (offer.on_device->has_known_types) call = call_on_device(request, *offer.on_device, may_use_tf32_);
  } catch (const Error&) {
    log_.passed_on(library, blas::op_of(request), "tilefit does not accept its arguments");
    return declined;
  }
  if (!call) log_.passed_on(library, blas::op_of(request), "tilefit does not have its types");
  if (!call || !call->has_work) return declined;

  const Problem problem = call->problem;
  std::string_view reason;
  try {
    reason = try_call(offer, *call);
  } catch (const std::exception& error) {
    say(error.what());
    return failed;
  }
  reason.empty() ? log_.taken(library, problem)
                 : log_.passed_on(library, is_blas ? "cublas" : "cusolver", problem, reason);
  return reason.empty() ? done : declined;
}

std::string_view CudaOffloader::try_call(const Offer& offer, Call& call) {
  const blas::Request& request = offer.request;
  const DeviceCall& device = *offer.on_device;
  if (offer.mode == Mode::never) return offload_is_off;
  if (device.obstacle != nullptr) return device.obstacle;

  const std::scoped_lock lock(mutex_);
  bool may_have_begun = false;
  try {
    require_drivers();
    // Without one, it is NVIDIA's runtime that says which device the thread has.
    CUcontext context = nullptr;
    unsigned long long number = 0;
    if (cuda::api().cuStreamGetCtx(device.stream, &context) != CUDA_SUCCESS ||
        cuda::api().cuCtxGetId(context, &number) != CUDA_SUCCESS)
      return "the thread has no CUDA context yet";
    cuda::CudaQueue queue(cuda::Context(cuda::Context(), context), device.stream);

    auto card = cards_.find(number);
    if (card == cards_.end()) {
      if (queue.is_capturing()) return came_in_capture;
      const cuda::Current current(queue.context());
      card = cards_.emplace(number, open_card(offer.mode)).first;
    }
    auto& decisions = card->second.decisions[device.has_pointer_arrays ? 1 : 0];
    auto known = decisions.find(call.problem);
    if (known == decisions.end()) {
      if (queue.is_capturing()) return came_in_capture;
      const cuda::Current current(queue.context());
      if (decisions.size() >= most_decisions) decisions.clear();
      known = decisions.emplace(call.problem, decide(card->second, call, offer.mode)).first;
    }
    const Decision& decision = known->second;
    if (!decision.planned) return decision.obstacle;

    read_factors(call, request.alpha, request.beta);
    if (call.only_scales() || !call.has_work) return "it only scales its output";
    may_have_begun = true;
    card->second.handle->run(*decision.planned, call, {.size = sizeof(tilefit_launch), .stream = device.stream});
    if (request.routine == blas::Routine::potrs && request.info != nullptr)
      queue.fill(request.info, 0, sizeof(*request.info));
    return "";
  } catch (const cuda::PoolExhausted&) {
    return "the card has no memory left for a workspace";
  } catch (const Error& error) {
    const bool is_refusal = error.fault() == Fault::invalid_argument;
    if (may_have_begun && !is_refusal) throw;
    log_.log_once(fmt::format("a call goes on to NVIDIA's library: {}", error.what()));
    return is_refusal ? "tilefit does not accept its arguments" : "tilefit cannot run it";
  }
}

// The handle is on the default stream, which outlives any of the program's.
CudaOffloader::Card CudaOffloader::open_card(Mode mode) {
  Card card;
  try {
    tilefit_options_s options{.kernels = Kernels::own, .uses_cuda_pool = true};
    if (mode != Mode::always) options.compiling = Compiling::forbidden;
    set_up([&] {
      std::unique_ptr<tilefit_handle_s> handle = make_cuda_handle(nullptr, options);
      card.leads.emplace(handle->device_info(), usual_databases(), wants_builtin(environment("TILEFIT_BUILTIN")));
      card.handle = std::move(handle);
    });
  } catch (const std::exception& error) {
    say(fmt::format("all calls go on to NVIDIA's libraries: {}", error.what()));
  }
  return card;
}

CudaOffloader::Decision CudaOffloader::decide(Card& card, Call call, Mode mode) {
  if (!card.handle) return {nullptr, "tilefit cannot use the card"};
  const Batching batching = call.has_pointer_arrays() ? Batching::pointers : Batching::strided;
  if (mode != Mode::always && !card.leads->is_ahead(call.problem, batching))
    return {nullptr, "tilefit is not known to be faster"};
  for (CallOperand& operand : call.operands) operand.given.memory = nullptr;
  try {
    auto planned = std::make_shared<const PlannedCall>(card.handle->plan(call));
    if (!planned->selection.is_second_best) return {std::move(planned), ""};
  } catch (const Error& error) {
    if (error.fault() != Fault::not_prepared) {
      log_.log_once(fmt::format("a call goes on to NVIDIA's library: {}", error.what()));
      return {nullptr, "tilefit cannot run it"};
    }
  }
  if (!card.unprepared) {
    const Path list = unprepared_list(default_cache_path(), card.handle->device_info());
    card.unprepared.emplace(!list.empty() && make_writable_folder(list.parent_path()) ? list : Path());
  }
  card.unprepared->count(call.problem);
  return {nullptr, not_ready};
}

}  // namespace tilefit
