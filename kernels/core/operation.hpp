// What the layers above need to know about an operation, so that they never have to name one.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "kernels/core/plan.hpp"
#include "kernels/core/problem.hpp"

namespace tilefit {

struct Shape {
  Size rows = 0;
  Size columns = 0;
};

// What is wrong with a result; nothing if it is right.
using Mistake = std::optional<std::string>;

struct Operation {
  // Of A, B and C as they are stored; empty for an operand that is not used.
  std::array<Shape, 3> (*shapes)(const Problem&);

  // The least work and the least traffic, in operations and bytes.
  double (*flops)(const Problem&);
  double (*traffic)(const Problem&);

  // A small problem whose sizes fit no tile, and for which a config compiles to the same programs.
  Problem (*ragged)(const Problem&);

  // A small part of the problem that runs on the same operands, with the same programs.
  Problem (*fraction)(const Problem&);

  // Runs a plan for a small problem on inputs whose result the host knows, amid poisoned memory.
  Mistake (*check_known_answer)(const Plan&, const Problem&, Device&, Queue&);

  // Like `ragged`, for the kernels that its sizes leave idle. Null if there are none.
  Problem (*further_ragged)(const Problem&) = nullptr;
};

const Operation& operation_of(Op op);

bool has_kernels_for(Op op, Type type);
// Throws Fault::unsupported, with the reason, if no device could serve the operation in this type.
void require_kernels_for(Op op, Type type);
// The same if no kernel could serve the problem on this device.
void require_support(const Problem& problem, const DeviceInfo& device);

// `base` plus what `size` leaves over a multiple of four: kernels choose their vector widths by that rest.
constexpr Size with_rest_of(Size size, Size base) { return base + size % 4; }

}  // namespace tilefit
