#include "dispatch/api/copies.hpp"

#include <algorithm>
#include <bit>

namespace tilefit {
namespace {

constexpr Size workspace_align = 256;

bool is_gathered(const CallOperand& operand) { return operand.is_pointer_array && operand.is_used(); }

// Each column is aligned, whatever the pointers are.
Layout layout_of_copies(const CallOperand& operand, Size batch) {
  const Layout& given = operand.layout;
  const Size ld = round_up(std::max<Size>(1, given.rows), max_align / operand.element_bytes);
  return {given.rows, given.columns, ld, batch > 1 ? ld * given.columns : 0, batch};
}

Size bytes_of_copies(const CallOperand& operand, Size batch) {
  const Layout layout = layout_of_copies(operand, batch);
  return is_gathered(operand) ? round_up(layout.ld * layout.columns * batch * operand.element_bytes, workspace_align)
                              : 0;
}

size_t slot_of_triangle(const Call& call) {
  return std::ranges::find_if(call.operands,
                              [](const CallOperand& x) { return x.is_written && x.part != Uplo::full; }) -
         call.operands.begin();
}

void run_gathered_on_host(const Call& call, const std::function<void(Call&)>& run) {
  const Size batch = call.problem.batch;
  Call strided = gathered(call, batch);
  BySlot<std::vector<std::byte>> copies;
  const auto pointers_of = [](const CallOperand& x) { return std::bit_cast<void* const*>(x.address()); };
  for (size_t i = 0; i < slot_count; ++i) {
    const CallOperand& x = call.operands[i];
    if (!is_gathered(x)) continue;
    const std::span pointers(pointers_of(x), batch);
    const auto null = std::ranges::find(pointers, nullptr);
    require(null == pointers.end(), "{} has a null pointer at {}", x.name, null - pointers.begin());
    copies[i].resize(bytes_of_copies(x, batch));
    strided.operands[i].given.memory = copies[i].data();
    strided.operands[i].place.byte = std::bit_cast<Size>(copies[i].data());
    if (x.is_read)
      gather_on_host(pointers.data(), x.layout.ld, copies[i].data(), layout_of_copies(x, batch), x.part,
                     operand_type(call.problem, i));
  }
  run(strided);
  for (size_t i = 0; i < slot_count; ++i) {
    const CallOperand& x = call.operands[i];
    if (is_gathered(x) && x.is_written)
      scatter_on_host(pointers_of(x), x.layout.ld, copies[i].data(), layout_of_copies(x, batch), x.part,
                      operand_type(call.problem, i));
  }
}

}  // namespace

Call gathered(const Call& call, Size batch) {
  Call strided = call;
  strided.problem.batch = batch;
  for (CallOperand& operand : strided.operands) {
    operand.layout.batch = batch;
    if (!std::exchange(operand.is_pointer_array, false)) continue;
    operand.layout = layout_of_copies(operand, batch);
    operand.given = {operand.given.location, nullptr, 0, operand.layout.ld, operand.layout.stride};
    operand.misalignment = 0;
  }
  return strided;
}

Size gathered_bytes(const Call& call, Size batch) {
  Size bytes = 0;
  for (const CallOperand& operand : call.operands) bytes += bytes_of_copies(operand, batch);
  return bytes;
}

// The copies come first in the workspace. Only CUDA has pointers, so its memory can be counted in.
std::shared_ptr<const Plan> with_gathering(const Call& call, Size chunk, std::shared_ptr<const Plan> whole,
                                           std::shared_ptr<const Plan> rest, const BatchCopier& of_inputs,
                                           const BatchCopier& of_result) {
  const Size bytes =
      gathered_bytes(call, chunk) + std::max(whole->workspace_bytes(), rest ? rest->workspace_bytes() : 0);
  const auto enqueue = [call, chunk, whole = std::move(whole), rest = std::move(rest), of_inputs, of_result](
                           Queue& queue, const Operands& given) {
    const Problem& p = call.problem;
    for (Size first = 0; first < p.batch; first += chunk) {
      const Size count = std::min(chunk, p.batch - first);
      const auto pointers_of = [&](size_t i) { return Matrix{given[i].memory, given[i].offset + first, given[i].ld}; };
      Operands x = block_of(p, given, {.matrix = first});
      auto* free = static_cast<std::byte*>(given.workspace);
      for (size_t i = 0; i < slot_count; ++i) {
        const CallOperand& operand = call.operands[i];
        if (!is_gathered(operand)) continue;
        const Layout layout = layout_of_copies(operand, count);
        x[i] = {std::exchange(free, free + bytes_of_copies(operand, chunk)), 0, layout.ld, layout.stride};
        if (p.op->operands[i].access == Access::accumulate ? given.beta != 0.0 : operand.is_read)
          (i == slot::c ? of_result : of_inputs).gather(queue, pointers_of(i), x[i], layout, operand.part);
      }
      (count == chunk ? whole : rest)->enqueue(queue, x.with(free));
      for (size_t i = 0; i < slot_count; ++i) {
        const CallOperand& operand = call.operands[i];
        if (is_gathered(operand) && operand.is_written)
          of_result.scatter(queue, pointers_of(i), x[i], layout_of_copies(operand, count), operand.part);
      }
    }
  };
  return plan_of(enqueue, bytes);
}

std::shared_ptr<const Plan> with_other_triangle(const Call& call, std::shared_ptr<const Plan> plan,
                                                const TriangleFiller& filler) {
  const size_t i = slot_of_triangle(call);
  const Size bytes = plan->workspace_bytes();
  return plan_of(
      [i, operand = call.operands.at(i), with = call.other_triangle, plan = std::move(plan), filler](
          Queue& queue, const Operands& x) {
        plan->enqueue(queue, x);
        filler.fill(queue, x[i], operand.layout, operand.part, with);
      },
      bytes);
}

void run_with_copies(Call& call, const std::function<void(Call&)>& run) {
  if (call.has_work && call.has_pointer_arrays()) return run_gathered_on_host(call, run);
  if (!call.has_work || call.other_triangle == OtherTriangle::keep) return run(call);
  const CallOperand operand = call.operands.at(slot_of_triangle(call));
  run(call);
  fill_on_host(std::bit_cast<std::byte*>(operand.address()), operand.layout, operand.part, call.other_triangle,
               call.problem.type);
}

}  // namespace tilefit
