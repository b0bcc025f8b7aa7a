// Random operands for timing. Each call gets other memory than the calls before it, so it finds nothing in the caches.
#pragma once

#include "device/compiler.hpp"
#include "kernels/core/layout.hpp"

namespace tilefit {

class OperandPool {
 public:
  OperandPool(Compiler& compiler, Queue& queue, Type type);

  // Whether a pool on that device has room for the operands of so many calls.
  static bool holds(const Problem& problem, const DeviceInfo& device, int calls = 1);
  // Whether it also runs on any values, so that its operands need no `refresh`.
  static bool serves(const Problem& problem, const DeviceInfo& device);

  Type type() const { return type_; }
  // With alpha 1 and beta 0.
  Operands next(const Problem& problem, const BySlot<Layout>& layouts);
  // Gives a triangle that is updated in place values that can be factored. Those may then be in a cache.
  void refresh(const Problem& problem, const Operands& operands);

 private:
  struct Ring {
    Buffer buffer;
    Size next = 0;  // A byte.
  };

  Compiler& compiler_;
  Queue& queue_;
  Type type_;
  Size bytes_;
  std::array<Ring, 2> rings_;  // For inputs, and for outputs.
  std::optional<Launcher> make_dominant_;
};

}  // namespace tilefit
