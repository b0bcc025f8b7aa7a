// The steps of a call that is cut into blocks, in order, and the slot of each step's operands.
#pragma once

#include <optional>
#include <vector>

#include "dispatch/host/blocking.hpp"

namespace tilefit {

struct SlotUse {
  Size slot = 0;
  bool is_new = false;    // Whether the slot held another block before this step.
  Size steps_before = 0;  // So many steps must be done with the slot before a new block comes.
};

struct Step {
  Size number = 0;
  BlockIndex index{};
  BySlot<SlotUse> uses;
  bool ends_sum = true;  // Whether its outputs are final.
};

// It depends only on the call, so each thread has its own.
class BlockOrder {
 public:
  BlockOrder(const Call& call, const Blocking& blocking);
  std::optional<Step> next();

 private:
  struct Tenant {
    Size block = -1;
    Size steps = 0;  // Up to the latest that used it.
  };

  std::pair<Size, Size> tile_at(Size number) const;

  const Call& call_;
  const Blocking& blocking_;
  Size number_ = 0;
  BySlot<std::vector<Tenant>> tenants_;
};

}  // namespace tilefit
