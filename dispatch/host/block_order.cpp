#include "dispatch/host/block_order.hpp"

#include <cmath>

namespace tilefit {

BlockOrder::BlockOrder(const Call& call, const Blocking& blocking) : call_(call), blocking_(blocking) {
  for (size_t i = 0; i < tenants_.size(); ++i) tenants_[i].resize(blocking.slots[i]);
}

// The row and column of a block of C.
std::pair<Size, Size> BlockOrder::tile_at(Size number) const {
  const Size rows = blocking_.m.count();
  const Size columns = blocking_.n.count();
  const Size kept_rows = blocking_.slots[slot::a] / blocking_.k.count();
  const Size square = std::min(rows, columns);
  if (kept_rows >= rows && blocking_.slots[slot::b] >= columns * blocking_.k.count()) {
    // All stays on the device. A growing square has the most work for what has arrived so far.
    if (const Size past = number - square * square; past >= 0)
      return rows > columns ? std::pair(square + past / columns, past % columns)
                            : std::pair(past % rows, square + past / rows);
    const auto side = static_cast<Size>(std::sqrt(static_cast<double>(number)));
    const Size along = number - side * side;
    return along < side ? std::pair(side, along) : std::pair(along - side, side);
  }
  // B passes by once for each band of A that stays.
  const Size band = std::clamp<Size>(kept_rows, 1, rows);
  const Size top = number / (band * columns) * band;
  const Size height = std::min(band, rows - top);
  const Size within = number - top * columns;
  return {top + within % height, within / height};
}

std::optional<Step> BlockOrder::next() {
  const Size rows = blocking_.m.count();
  const Size columns = blocking_.n.count();
  const Size depth = blocking_.k.count();
  const Size sum = number_ / depth;
  const Size part = number_ % depth;
  const Size matrices = sum / (rows * columns);
  if (matrices == blocking_.batch.count()) return std::nullopt;
  const auto [row, column] = tile_at(sum % (rows * columns));

  Step step{.number = number_++, .index = {row, column, part, matrices}, .ends_sum = part == depth - 1};
  const BySlot<OperandShape> shapes = call_.problem.op->shapes(call_.problem);
  for (size_t i = 0; i < slot_count; ++i) {
    if (tenants_[i].empty()) continue;
    // Outputs take their slots in turn. An input's block has the same slot whenever it comes.
    Size block = call_.operands[i].layout.stride == 0 ? 0 : matrices;
    for (const Dimension dimension : {Dimension::m, Dimension::n, Dimension::k}) {
      const auto [cut, index] = blocking_.along(dimension, step.index);
      if (shapes[i].has(dimension)) block = block * cut.count() + index;
    }
    if (call_.operands[i].is_written) block = sum;
    const Size slot = block % std::ssize(tenants_[i]);
    const Tenant before = std::exchange(tenants_[i][slot], {block, number_});
    step.uses[i] = {slot, before.block != block, before.steps};
  }
  return step;
}

}  // namespace tilefit
