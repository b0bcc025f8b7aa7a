// Random operands for timing. Each call gets other memory than the calls before it, so it finds nothing in the caches.
#pragma once

#include "kernels/core/layout.hpp"

namespace tilefit {

class OperandPool {
 public:
  OperandPool(Device& device, Queue& queue, Type type);

  // Whether a pool on that device has room for the operands, and the operation runs on any values.
  static bool serves(const Problem& problem, const DeviceInfo& device);

  Type type() const { return type_; }
  // With alpha 1 and beta 0.
  Operands next(const Problem& problem, const BySlot<Layout>& layouts);

 private:
  struct Ring {
    Buffer buffer;
    Size next = 0;  // An element.
  };

  Type type_;
  Size elements_;
  std::array<Ring, 2> rings_;  // For inputs, and for outputs.
};

}  // namespace tilefit
