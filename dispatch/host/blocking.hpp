// How a call on host memory is cut into blocks, and how many blocks of each operand the device holds at a time.
#pragma once

#include <map>

#include "dispatch/api/call.hpp"

namespace tilefit {

// A size that is cut into equal blocks and a rest.
struct Cut {
  Size whole = 0;
  Size block = 0;

  Size count() const { return whole == 0 ? 1 : ceil_div(whole, block); }
  Size size_of(Size index) const { return std::min(block, whole - index * block); }
};

// A block's number along m, n, k and the batch.
using BlockIndex = std::array<Size, 4>;

struct Blocking {
  Cut m;  // These three as far as the operation allows.
  Cut n;
  Cut k;
  Cut batch;
  BySlot<Size> slots{};
  BySlot<Size> slot_bytes{};

  bool is_whole() const { return m.count() * n.count() * k.count() * batch.count() == 1; }
  // The cut of one of an operand's dimensions, and the block's number along it.
  std::pair<Cut, Size> along(Dimension dimension, const BlockIndex& index = {}) const;
  Problem problem_at(const Call& call, const BlockIndex& index) const;
  // An operand's part in the host's layout. `first` counts elements from the operand's own first.
  std::pair<Size, Layout> part_at(const Call& call, size_t operand, const BlockIndex& index) const;
};

struct BlockLimits {
  Size edge;          // C is cut into squares of about this order, so that transfers overlap the work.
  Size room;          // For all slots, in bytes.
  Size largest_slot;  // In bytes.
};

// Throws Fault::out_of_memory, with the sizes, if no blocks fit.
Blocking blocking_for(const Call& call, const BlockLimits& limits);

// How a part lies on the device: tightly packed, and only once if the whole batch shares it.
inline Layout on_device(const Layout& host) {
  const bool shared = host.stride == 0;
  return {host.rows, host.columns, host.rows, shared ? 0 : host.rows * host.columns, shared ? 1 : host.batch};
}

}  // namespace tilefit
