// The C functions for descriptors and plans.
#include <algorithm>

#include "base/process/stack.hpp"
#include "device/forks.hpp"
#include "dispatch/api/boundary.hpp"
#include "dispatch/api/descriptor.hpp"
#include "dispatch/api/handle.hpp"

using namespace tilefit;

struct tilefit_plan_s {
  tilefit_handle handle;
  PlannedCall planned;
};

namespace {

// Gives a copy of the planned call its memory and its factors.
void bind_all(Call& call, std::span<const tilefit_binding> bindings) {
  const Op op = call.problem.op;
  std::array<const void*, 2> factors{};
  for (const tilefit_binding& binding : bindings) {
    const std::string_view name = present(binding.name, "execute: a binding's name");
    const bool is_alpha = name == "alpha" && op->factors != Operation::Factors::none;
    if (is_alpha || (name == "beta" && op->factors >= Operation::Factors::alpha_and_beta)) {
      require(binding.data != nullptr, "{}: {} is null", op->name, name);
      require(std::exchange(factors[is_alpha ? 0 : 1], binding.data) == nullptr, "{}: {} is bound twice", op->name,
              name);
      continue;
    }
    const size_t source = slot_named(op, name);
    if (binding.data == nullptr) continue;
    auto* operand = std::ranges::find_if(call.operands,
                                         [&](const CallOperand& x) { return x.source == source && !x.name.empty(); });
    require(operand != call.operands.end(), "{} is bound, and the plan was made without it",
            op->operands[source].label);
    require(operand->given.memory == nullptr, "{} is bound twice", operand->name);
    require(binding.offset >= 0 && binding.offset < Size{1} << 57, "{} has the offset {}", operand->name,
            binding.offset);
    operand->given.memory = const_cast<void*>(binding.data);
    operand->given.offset = binding.offset;
    operand->place.byte = reinterpret_cast<std::intptr_t>(binding.data);
  }
  const Type type = factor_type_of(call.problem);
  set_factors(call, factors[0] != nullptr ? read_scalar(type, factors[0]) : 1,
              factors[1] != nullptr ? read_scalar(type, factors[1]) : 0);
}

}  // namespace

tilefit_status tilefit_desc_create(tilefit_desc* desc, const char* op) {
  return guarded([&] {
    *present(desc, "desc") = nullptr;
    *desc = std::make_unique<tilefit_desc_s>(present(op, "op")).release();
  });
}

void tilefit_desc_destroy(tilefit_desc desc) { delete desc; }

tilefit_status tilefit_desc_set_int(tilefit_desc desc, const char* name, int64_t value) {
  return guarded([&] { present(desc, "desc")->set_int(present(name, "name"), value); });
}

tilefit_status tilefit_desc_set_text(tilefit_desc desc, const char* name, const char* value) {
  return guarded([&] { present(desc, "desc")->set_text(present(name, "name"), present(value, "value")); });
}

tilefit_status tilefit_desc_set_operand(tilefit_desc desc, const char* name, tilefit_type type, int64_t ld,
                                        int64_t stride, int64_t align) {
  return guarded([&] { present(desc, "desc")->set_operand(present(name, "name"), type, ld, stride, align); });
}

tilefit_status tilefit_plan_create(tilefit_handle handle, tilefit_desc desc, tilefit_plan* plan) {
  return guarded([&] {
    *present(plan, "plan") = nullptr;
    *plan = new tilefit_plan_s{handle, present(handle, "handle")->plan(*present(desc, "desc"))};
    handle->add_owner();
  });
}

void tilefit_plan_destroy(tilefit_plan plan) {
  if (plan == nullptr || has_lost_drivers()) return;
  tilefit_handle handle = plan->handle;
  guarded([&] { on_deep_stack([&] { delete plan; }); });
  tilefit_destroy(handle);
}

tilefit_status tilefit_plan_get_int(tilefit_plan plan, const char* name, int64_t* value) {
  return guarded([&] {
    index_of_name(std::to_array<std::string_view>({"workspace_bytes"}), "integer of a plan", present(name, "name"));
    *present(value, "value") = present(plan, "plan")->planned.workspace_bytes;
  });
}

tilefit_status tilefit_plan_get_text(tilefit_plan plan, const char* name, const char** value) {
  return guarded([&] {
    constexpr auto names =
        std::to_array<std::string_view>({"kernel", "config", "children", "origin", "match", "reason", "prediction"});
    const size_t index = index_of_name(names, "text of a plan", present(name, "name"));
    const auto key = index + 1 == names.size() ? TILEFIT_QUERY_PREDICTION
                                               : static_cast<tilefit_query_key>(TILEFIT_QUERY_KERNEL + index);
    *present(value, "value") = text_about(&present(plan, "plan")->planned.selection, key);
  });
}

tilefit_status tilefit_execute(tilefit_plan plan, const tilefit_binding* bindings, int count,
                               const tilefit_launch* launch) {
  return guarded([&] {
    static constexpr tilefit_launch on_own_queue{.size = sizeof(tilefit_launch)};
    if (launch == nullptr) launch = &on_own_queue;
    require(launch->size == sizeof(*launch), "launch: size is {}; set it to sizeof(tilefit_launch), {}", launch->size,
            sizeof(*launch));
    require(count == 0 || (count > 0 && bindings != nullptr), "execute: count is {}, and bindings is {}", count,
            fmt::ptr(bindings));
    Call call = present(plan, "execute: plan")->planned.call;
    bind_all(call, {bindings, static_cast<size_t>(count)});
    plan->handle->run(plan->planned, call, *launch);
  });
}
