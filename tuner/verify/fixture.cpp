#include "tuner/verify/fixture.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "embedded/tuner/verify/compare.cl.hpp"
#include "kernels/core/variant.hpp"

namespace tilefit {
namespace {

constexpr Size group_elements = 16384;

Size bytes_of_all(const Layout& layout, int element_bytes) {
  return layout.ld * layout.columns * layout.batch * element_bytes;
}

Launcher make_compare(Type type, Compiler& compiler) {
  Source source = source_for("compare", real_of(type), std::array{embedded::tuner_verify_compare});
  source.define("group_elements", group_elements);
  return launcher_within_limits(source, "compare", compiler.device().info().kind == DeviceKind::cpu ? 1 : 64, compiler);
}

}  // namespace

void require_room_for(const Problem& problem, const DeviceInfo& device) {
  require_support(problem, device);
  const double needed = 3 * operand_bytes(problem) + static_cast<double>(default_workspace_limit(device));
  if (needed > static_cast<double>(device.memory_bytes)) {
    fail(Fault::out_of_memory, "checking it takes {:.0f} MiB, and {} has {} MiB", needed / (1 << 20), device.name,
         device.memory_bytes >> 20);
  }
  Size largest = 0;
  const BySlot<Layout> layouts = layouts_for(problem);
  for (size_t i = 0; i < slot_count; ++i)
    largest = std::max(largest, bytes_of_all(layouts[i], element_bytes(problem, i)));
  if (largest > device.max_allocation) {
    fail(Fault::out_of_memory, "an operand has {} MiB, and {} holds at most {} MiB in one buffer", largest >> 20,
         device.name, device.max_allocation >> 20);
  }
}

Fixture::Fixture(const Problem& problem, Check check, Compiler& compiler, Queue& queue)
    : problem_(problem),
      layouts_(layouts_for(problem)),
      queue_(queue),
      compare_(make_compare(operand_type(problem, slot::c), compiler)) {
  Device& device = compiler.device();
  require_room_for(problem, device.info());
  for (Case& known : problem.op->cases(problem, check)) {
    StagedCase& staged = cases_.emplace_back(StagedCase{std::move(known)});
    for (size_t i = 0; i < slot_count; ++i) {
      const OperandSpec& spec = problem.op->operands[i];
      const OperandCase& operand = staged.known.operands[i];
      if (bytes_in(i) == 0) continue;
      if (spec.kind != OperandSpec::Kind::info) staged.after[i] = generate(i, operand.after, device);
      staged.before[i] = operand.starts_as_after ? staged.after[i] : generate(i, operand.before, device);
      if (spec.is_written() && !outputs_[i]) outputs_[i] = device.allocate(bytes_in(i));
    }
  }
  worst_ = device.allocate(sizeof(float));
}

// A few megabytes at a time.
Buffer Fixture::generate(size_t slot, const Fill& fill, Device& device) {
  if (!fill) return nullptr;
  const Layout& layout = layouts_[slot];
  const Size columns = layout.columns * layout.batch;
  const Size column_bytes = bytes_in(slot) / columns;
  const Size chunk = std::min(columns, ceil_div(Size{2} << 20, column_bytes));
  Buffer buffer = device.allocate(bytes_in(slot));
  std::vector<std::uint8_t> staging;
  for (Size start = 0; start < columns; start += chunk) {
    const Size count = std::min(chunk, columns - start);
    staging.assign(count * column_bytes, poison_byte);
    for (Size i = 0; i < count; ++i)
      fill(&staging[i * column_bytes], (start + i) % layout.columns, (start + i) / layout.columns);
    queue_.write(buffer.get(), start * column_bytes, staging.data(), count * column_bytes);
  }
  return buffer;
}

Size Fixture::bytes_in(size_t slot) const { return bytes_of_all(layouts_[slot], element_bytes(problem_, slot)); }

bool Fixture::is_in_place() const {
  for (size_t i = 0; i < slot_count; ++i) {
    if (outputs_[i] && cases_.front().before[i]) return true;
  }
  return false;
}

Operands Fixture::operands(size_t index) const {
  const StagedCase& staged = cases_.at(index);
  Operands operands{.alpha = staged.known.alpha, .beta = staged.known.beta};
  for (size_t i = 0; i < slot_count; ++i)
    operands[i] = {(outputs_[i] ? outputs_[i] : staged.before[i]).get(), 0, layouts_[i].ld, layouts_[i].stride};
  return operands;
}

void Fixture::reset_output(size_t index) {
  for (size_t i = 0; i < slot_count; ++i) {
    if (!outputs_[i]) continue;
    const Buffer& before = cases_.at(index).before[i];
    before ? queue_.copy(outputs_[i].get(), before.get(), bytes_in(i))
           : queue_.fill(outputs_[i].get(), poison_byte, bytes_in(i));
  }
}

double Fixture::error_in(size_t slot, const StagedCase& staged, float stray) {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  const OperandCase& known = staged.known.operands[slot];
  if (problem_.op->operands[slot].kind == OperandSpec::Kind::info) {
    if (stray == 0 && problem_.is_variable) return 0;  // A peer is told the sizes, and reports none.
    std::vector<std::int32_t> info(problem_.batch);
    queue_.read(info.data(), outputs_[slot].get(), 0, bytes_in(slot));
    return mistake_in_info(known, info) ? infinite : 0;
  }
  const Type type = real_of(operand_type(problem_, slot));
  const Size count = bytes_in(slot) / bytes_of(type);
  float worst = 0;
  queue_.fill(worst_.get(), 0, sizeof(worst));
  compare_(queue_, ceil_div(count, group_elements), count, outputs_[slot].get(), staged.after[slot].get(),
           scalar_argument(type, known.factor), scalar_argument(type, known.least_scale),
           std::bit_cast<unsigned>(stray), worst_.get());
  queue_.read(&worst, worst_.get(), 0, sizeof(worst));
  if (known.unit > 0) return worst / known.unit;
  return worst == 0 ? 0 : infinite;
}

double Fixture::error_with_strays_as(float stray, size_t index) {
  double worst = 0;
  for (size_t i = 0; i < slot_count; ++i) {
    const double found =
        outputs_[i] && cases_.at(index).known.operands[i].after ? error_in(i, cases_[index], stray) : 0;
    if (std::isnan(found) || found > worst) worst = found;
  }
  return worst;
}

Mistake Fixture::verify(const std::function<void(const Operands&)>& call) {
  for (size_t index = 0; index < cases_.size(); ++index) {
    reset_output(index);
    call(operands(index));
    if (const double found = error(index); !(found <= error_limit)) {
      if (cases_[index].known.operands[slot::c].unit == 0) return "it is not exact on small integers";
      return fmt::format("its scaled error is {:.3g}, and the limit is {}", found, error_limit);
    }
  }
  return std::nullopt;
}

}  // namespace tilefit
