#include "apps/public_calls.hpp"

#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "dispatch/select/catalog.hpp"
#include "kernels/core/layout.hpp"

namespace tilefit {
Descriptor descriptor_of(const Problem& p) {
  Descriptor descriptor(std::string(name_of(p.op)));
  descriptor.set("type", std::string(name_of(p.type))).set("math", std::string(name_of(p.math)));
  descriptor.set("n", p.n).set("batch", p.batch);
  if (p.op->has_m) descriptor.set("m", p.m);
  if (p.op->has_k) descriptor.set("k", p.k);
  for (const Attribute* attribute : p.op->attributes) {
    if (attribute->is_named_in(p)) descriptor.set(std::string(attribute->name), std::string(attribute->text_in(p)));
  }
  const BySlot<Layout> layouts = layouts_for(p);
  for (size_t i = 0; i < slot_count; ++i) {
    if (layouts[i].extent() > 0)
      descriptor.operand(std::string(p.op->operands[i].name), layouts[i].ld, layouts[i].stride,
                         i <= slot::c ? std::max(p.align, element_bytes(p, i)) : 0);
  }
  return descriptor;
}

void execute(const ExecutionPlan& plan, const Problem& p, const Operands& x, const tilefit_launch* launch) {
  std::array<tilefit_binding, slot_count + 2> bindings;
  int count = 0;
  for (size_t i = 0; i < slot_count; ++i) {
    if (!p.op->operands[i].name.empty()) bindings[count++] = {p.op->operands[i].name.data(), x[i].memory, x[i].offset};
  }
  const Argument alpha = factor_argument(p, x.alpha);
  const Argument beta = factor_argument(p, x.beta);
  if (p.op->factors != Operation::Factors::none) bindings[count++] = {"alpha", alpha.data()};
  if (p.op->factors >= Operation::Factors::alpha_and_beta) bindings[count++] = {"beta", beta.data()};
  detail::check(tilefit_execute(plan.get(), bindings.data(), count, launch));
}

tilefit_location location_of(const DeviceInfo& device) {
  return device.software.backend == "cuda" ? TILEFIT_CUDA_MEMORY : TILEFIT_OPENCL_MEMORY;
}

Handle handle_on(const DeviceInfo& device, void* native_queue, const Options& options) {
  return location_of(device) == TILEFIT_CUDA_MEMORY
             ? Handle::on_stream(static_cast<CUstream_st*>(native_queue), options)
             : Handle::on_queue(static_cast<_cl_command_queue*>(native_queue), options);
}

PublicCalls::PublicCalls(const DeviceInfo& device, Queue& queue, const Path& database, Kernels kernels)
    : handle_(handle_on(device, queue.native(),
                        Options()
                            .database(database)
                            .kernels(static_cast<tilefit_kernels>(kernels))
                            .compile(TILEFIT_COMPILE_AS_NEEDED))) {
  if (const Catalog catalog = load_catalog({database}); catalog.damaged) warn(catalog.status);
}

PublicCalls::PublicCalls(const DeviceInfo& device, Queue& queue)
    : handle_(handle_on(device, queue.native(),
                        Options().database("").site_database("").builtin(false).compile(TILEFIT_COMPILE_AS_NEEDED))) {}

void PublicCalls::prepare(const Problem& p, Json& row) {
  plan_.emplace(handle_, descriptor_of(p));
  const Explanation chosen = handle_.explain();
  add_choice(row, {chosen.kernel, chosen.config, chosen.children}, chosen.origin);
  row["match"] = chosen.match;
  row["reason"] = chosen.reason;
  const Json prediction = object_in(handle_.query(TILEFIT_QUERY_PREDICTION));
  row["predicted_seconds"] = prediction.value("predicted_seconds", Json());
  row["runners_up"] = prediction.value("runners_up", Json::array());
  row["workspace_bytes"] = chosen.workspace_bytes;
}

void PublicCalls::run(const Problem& p, const Operands& x) const { execute(plan_.value(), p, x); }

}  // namespace tilefit
