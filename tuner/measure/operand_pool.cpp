#include "tuner/measure/operand_pool.hpp"

#include "kernels/check/random.hpp"

namespace tilefit {
namespace {

constexpr Size chunk_bytes = Size{1} << 20;
constexpr Size operand_align = 256;

Size ring_bytes(const DeviceInfo& device) {
  const Size wanted = (device.kind == DeviceKind::cpu ? 64 : 512) * chunk_bytes;
  return round_up(std::min({wanted, device.max_allocation / 2, device.memory_bytes / 32}), chunk_bytes);
}

Size elements_of(const Layout& layout, Type type) { return round_up(layout.extent(), operand_align / bytes_of(type)); }

}  // namespace

OperandPool::OperandPool(Device& device, Queue& queue, Type type)
    : type_(type), elements_(ring_bytes(device.info()) / bytes_of(type)) {
  with_element(type, [&]<class T>(T /*element*/) {
    Random random(1);
    std::vector<T> chunk(chunk_bytes / sizeof(T));
    for (T& element : chunk) element = element_from<T>({random.real(), random.real()});
    const Size bytes = ring_bytes(device.info());
    for (Ring& ring : rings_) {
      ring.buffer = device.allocate(bytes);
      for (Size offset = 0; offset < bytes; offset += chunk_bytes)
        queue.write(ring.buffer.get(), offset, chunk.data(), chunk_bytes);
    }
  });
}

bool OperandPool::serves(const Problem& problem, const DeviceInfo& device) {
  if (problem.op->families == nullptr) return false;
  const BySlot<Layout> layouts = layouts_for(problem);
  std::array<Size, 2> elements{};
  for (size_t i = 0; i < slot_count; ++i)
    elements[problem.op->operands[i].is_written() ? 1 : 0] += elements_of(layouts[i], problem.type);
  return std::ranges::max(elements) * bytes_of(problem.type) <= ring_bytes(device);
}

Operands OperandPool::next(const Problem& problem, const BySlot<Layout>& layouts) {
  Operands operands;
  for (size_t i = 0; i < slot_count; ++i) {
    const Size elements = elements_of(layouts[i], type_);
    if (elements == 0) continue;
    Ring& ring = rings_[problem.op->operands[i].is_written() ? 1 : 0];
    if (ring.next + elements > elements_) ring.next = 0;
    operands[i] = {ring.buffer.get(), ring.next, layouts[i].ld, layouts[i].stride};
    ring.next += elements;
  }
  return operands;
}

}  // namespace tilefit
