// How a handle makes calls ready ahead of time.
#include <typeinfo>

#include "device/driver_scope.hpp"
#include "dispatch/api/copies.hpp"
#include "dispatch/api/descriptor.hpp"
#include "dispatch/api/handle.hpp"

using namespace tilefit;

namespace {

// Enough to keep a card busy, and little enough for its cache to hold much of it.
constexpr Size most_gathered_bytes = Size{64} << 20;

// With any beta that reads C and changes it.
Call with_alpha(Call call, double alpha) {
  set_factors(call, alpha, call.problem.op->factors >= Operation::Factors::alpha_and_beta ? 2 : 0);
  return call;
}

Size most_workspace(const PlannedCall& planned) {
  Size bytes = 0;
  for (const auto& plan : {planned.selection.plan, planned.own_kernel, planned.scaling})
    bytes = std::max(bytes, plan ? plan->workspace_bytes() : 0);
  return bytes;
}

}  // namespace

// The call itself comes last, as queries describe the latest.
void tilefit_handle_s::prepare_any_factors(PlannedCall& planned) {
  const auto select_with = [&](double alpha) {
    Call call = with_alpha(planned.call, alpha);
    make_ready(call);
    planned.align = call.problem.align;
    return latest_ != nullptr ? *latest_ : Selection{};
  };
  if (planned.call.problem.op->factors != Operation::Factors::none)
    dispatcher_.without_log([&] { planned.scaling = select_with(0).plan; });
  planned.selection = select_with(1);
}

void tilefit_handle_s::prepare(const Call& call) {
  const auto turn = take_turn();
  PlannedCall planned{call};
  take_math(planned.call);
  prepare_any_factors(planned);
}

PlannedCall tilefit_handle_s::plan_strided(const Call& call) {
  PlannedCall planned{call};
  prepare_any_factors(planned);
  planned.own_kernel = planned.selection.plan;
  if (location_ == TILEFIT_HOST_MEMORY || !planned.own_kernel) return planned;

  if (planned.selection.candidate.choice.variant->is_library()) {
    Problem problem = planned.call.problem;
    problem.align = planned.align;
    dispatcher_.without_log([&] { planned.own_kernel = select(problem, false); });
    select(problem, true);
  }
  return planned;
}

template <class Copier>
const Copier& tilefit_handle_s::copier(Type type) {
  Compiler& compiler = dispatcher_.compiler();
  std::shared_ptr<void>& kept = compiler.companion(fmt::format("{} {}", typeid(Copier).name(), name_of(type)));
  if (!kept) {
    before_setup();
    set_up([&] { kept = std::make_shared<Copier>(compiler, type); });
  }
  return *static_cast<const Copier*>(kept.get());
}

// On a device, the batch goes through the workspace in chunks, as large as leave room for their kernels' own needs.
PlannedCall tilefit_handle_s::plan_gathered(const Call& call) {
  const Size batch = call.problem.batch;
  if (location_ == TILEFIT_HOST_MEMORY) return plan_strided(gathered(call, batch));
  const Size limit = dispatcher_.workspace_limit();
  const Size least = std::max<Size>(1, gathered_bytes(call, 1));
  const Size each = std::max<Size>(1, gathered_bytes(call, batch) / batch);
  for (Size most = std::max<Size>(1, std::min(limit, most_gathered_bytes) / each); most > 0 && least <= limit;
       most /= 2) {
    const Size chunk = ceil_div(batch, ceil_div(batch, most));
    const PlannedCall rest = batch % chunk != 0 ? plan_strided(gathered(call, batch % chunk)) : PlannedCall{};
    PlannedCall planned = plan_strided(gathered(call, chunk));
    const auto gather_for = [&](double alpha, auto member) {
      return with_gathering(with_alpha(call, alpha), chunk, member(planned), member(rest),
                            copier<BatchCopier>(call.problem.type),
                            copier<BatchCopier>(operand_type(call.problem, slot::c)));
    };
    const auto gathering_own = gather_for(1, [](const PlannedCall& x) { return x.own_kernel; });
    if (planned.scaling) planned.scaling = gather_for(0, [](const PlannedCall& x) { return x.scaling; });
    planned.selection.plan = planned.selection.plan == planned.own_kernel && rest.selection.plan == rest.own_kernel
                                 ? gathering_own
                                 : gather_for(1, [](const PlannedCall& x) { return x.selection.plan; });
    planned.own_kernel = gathering_own;
    planned.selection.is_second_best = planned.selection.is_second_best || rest.selection.is_second_best;
    if (most_workspace(planned) <= limit) return planned;
  }
  fail(Fault::unsupported,
       "{} by pointers needs a workspace for copies of one matrix of each operand, {} bytes, and the limit is {}",
       describe(call.problem), least, limit);
}

PlannedCall tilefit_handle_s::plan(const Call& call) {
  const auto turn = take_turn();
  PlannedCall planned = call.has_work && call.has_pointer_arrays() ? plan_gathered(call) : plan_strided(call);
  planned.call = call;
  if (location_ == TILEFIT_HOST_MEMORY) return planned;

  if (call.has_work && call.other_triangle != OtherTriangle::keep) {
    const auto filling = [&](const std::shared_ptr<const Plan>& kernels) {
      return with_other_triangle(with_alpha(call, 1), kernels, copier<TriangleFiller>(call.problem.type));
    };
    const bool is_own = planned.selection.plan == planned.own_kernel;
    planned.own_kernel = filling(planned.own_kernel);
    planned.selection.plan = is_own ? planned.own_kernel : filling(planned.selection.plan);
  }
  planned.workspace_bytes = most_workspace(planned);
  kept_workspace(planned.workspace_bytes);
  return planned;
}

PlannedCall tilefit_handle_s::plan(const tilefit_desc_s& descriptor) {
  const Math math = (take_turn(), math_);
  return plan(descriptor.call(location_, math));
}
