#include "kernels/check/known_answers.hpp"

#include <cstring>

#include "kernels/check/host_matrix.hpp"
#include "kernels/libraries/library_variant.hpp"

namespace tilefit {
namespace {

constexpr Size guard = 16;

class CheckedOperand {
 public:
  CheckedOperand(const Problem& p, size_t slot, const OperandCase& known, const Layout& layout)
      : spec_(p.op->operands[slot]),
        known_(known),
        // Inputs are no better aligned than the problem says, even where their columns' lengths would allow it.
        actual_(operand_type(p, slot), layout,
                guard + (spec_.is_written() ? 0 : p.align % max_align / element_bytes(p, slot))),
        expected_(actual_) {
    if (const Fill& before = known.starts_as_after ? known.after : known.before) actual_.fill(before);
    if (!spec_.is_written()) expected_ = actual_;
    if (known.after) expected_.fill(known.after);
  }

  Matrix upload(Device& device, Queue& queue) { return actual_.upload(device, queue); }

  Mistake mistake(Queue& queue) {
    if (spec_.is_written() && !known_.after) return std::nullopt;
    actual_.download(queue);
    const bool is_same = std::memcmp(actual_.data(), expected_.data(), actual_.bytes()) == 0;
    if (!spec_.is_written()) return is_same ? Mistake() : fmt::format("its input {} was changed", spec_.name);
    if (spec_.kind == OperandSpec::Kind::info) {
      const std::span found(static_cast<const std::int32_t*>(actual_.data()) + guard, actual_.layout().batch);
      return is_same ? Mistake() : mistake_in_info(known_, found).value_or("it writes beyond info");
    }
    const double relative = error_limit * known_.unit;
    const Mistake mistake = actual_.compare(expected_, relative * known_.least_scale, relative, known_.factor);
    return mistake ? fmt::format("in {}, {}", spec_.name, *mistake) : mistake;
  }

 private:
  const OperandSpec& spec_;
  const OperandCase& known_;
  HostMatrix actual_;
  HostMatrix expected_;
};

}  // namespace

Mistake check_known_answers(const Plan& plan, const Problem& problem, Device& device, Queue& queue) {
  const BySlot<Layout> layouts = layouts_for(problem);
  for (const Case& known : problem.op->cases(problem, Check::small)) {
    BySlot<std::optional<CheckedOperand>> checked;
    Operands operands{.alpha = known.alpha, .beta = known.beta};
    for (size_t i = 0; i < slot_count; ++i) {
      if (layouts[i].extent() > 0)
        operands[i] = checked[i].emplace(problem, i, known.operands[i], layouts[i]).upload(device, queue);
    }
    run_once(plan, operands, device, queue);
    for (std::optional<CheckedOperand>& operand : checked) {
      if (Mistake mistake = operand ? operand->mistake(queue) : std::nullopt) return mistake;
    }
  }
  return std::nullopt;
}

Mistake check_on_ragged_sizes(const Choice& choice, const Problem& problem, BuildContext context, Queue& queue) {
  // A small problem may never reach a child that a large one leans on.
  for (const Child& child : choice.variant->children(problem)) {
    if (Mistake mistake = check_on_ragged_sizes(choice.children.at(child.role), child.problem, context, queue))
      return mistake;
  }
  const Problem ragged = problem.op->ragged(problem);
  const Mistake mistake = check_known_answers(*build_plan(on_other_sizes(choice), ragged, context), ragged,
                                              context.compiler.device(), queue);
  return mistake ? fmt::format("on {}, {}", describe(ragged), *mistake) : mistake;
}

}  // namespace tilefit
