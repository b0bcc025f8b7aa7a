#include "tuner/measure/operand_pool.hpp"

#include "embedded/tuner/measure/dominant.cl.hpp"
#include "kernels/check/random.hpp"

namespace tilefit {
namespace {

constexpr Size chunk_bytes = Size{1} << 20;
constexpr Size operand_align = 256;

Size ring_bytes(const DeviceInfo& device) {
  const Size wanted = (device.kind == DeviceKind::cpu ? 64 : 512) * chunk_bytes;
  return round_up(std::min({wanted, device.max_allocation / 2, device.memory_bytes / 32}), chunk_bytes);
}

Size room_for(const Layout& layout, int element_bytes) {
  return round_up(layout.extent() * element_bytes, operand_align);
}

bool is_in_place(const Problem& problem) { return problem.op->operands[slot::c].access == Access::update; }

}  // namespace

OperandPool::OperandPool(Compiler& compiler, Queue& queue, Type type)
    : compiler_(compiler), queue_(queue), type_(type), bytes_(ring_bytes(compiler.device().info())) {
  with_element(type, [&]<class T>(T /*element*/) {
    Random random(1);
    std::vector<T> chunk(chunk_bytes / sizeof(T));
    // The power that a device draws, and so its clock, depends on how many bits change.
    const double size = is_integer(type) ? 127 : 1;
    for (T& element : chunk) element = element_from<T>({size * random.real(), random.real()});
    for (Ring& ring : rings_) {
      ring.buffer = compiler.device().allocate(bytes_);
      for (Size offset = 0; offset < bytes_; offset += chunk_bytes)
        queue.write(ring.buffer.get(), offset, chunk.data(), chunk_bytes);
    }
  });
}

// Where a ring starts over, up to one call's room is lost.
bool OperandPool::holds(const Problem& problem, const DeviceInfo& device, int calls) {
  if (problem.op->families == nullptr || problem.is_variable) return false;
  const BySlot<Layout> layouts = layouts_for(problem);
  std::array<Size, 2> bytes{};
  for (size_t i = 0; i < slot_count; ++i) {
    const OperandSpec& spec = problem.op->operands[i];
    bytes[spec.is_written() ? 1 : 0] += room_for(layouts[i], element_bytes(problem, i));
  }
  return std::ranges::max(bytes) * (calls > 1 ? calls + 1 : 1) <= ring_bytes(device);
}

bool OperandPool::serves(const Problem& problem, const DeviceInfo& device) {
  return holds(problem, device) && !is_in_place(problem);
}

Operands OperandPool::next(const Problem& problem, const BySlot<Layout>& layouts) {
  Operands operands;
  for (size_t i = 0; i < slot_count; ++i) {
    const OperandSpec& spec = problem.op->operands[i];
    const Size bytes = room_for(layouts[i], element_bytes(problem, i));
    if (bytes == 0) continue;
    Ring& ring = rings_[spec.is_written() ? 1 : 0];
    if (ring.next + bytes > bytes_) ring.next = 0;
    operands[i] = {ring.buffer.get(), ring.next / element_bytes(problem, i), layouts[i].ld, layouts[i].stride};
    ring.next += bytes;
  }
  return operands;
}

void OperandPool::refresh(const Problem& problem, const Operands& operands) {
  if (!is_in_place(problem)) return;
  if (!make_dominant_) {
    make_dominant_ = launcher_within_limits(source_for("dominant", type_, std::array{embedded::tuner_measure_dominant}),
                                            "make_dominant", 256, compiler_);
  }
  const Size elements = problem.n * problem.n * problem.batch;
  (*make_dominant_)(queue_, ceil_div(elements, make_dominant_->group_size()), problem.n, problem.batch, operands.c);
}

}  // namespace tilefit
