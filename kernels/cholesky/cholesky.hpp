// A = L L^H or U^H U in place, with LAPACK's info for each matrix.
#pragma once

#include "kernels/core/operation.hpp"
#include "kernels/core/variant.hpp"

namespace tilefit {

namespace ops {
extern const Operation potrf;
}

// Adds the operand that holds the orders of a variable batch.
constexpr BySlot<OperandSpec> with_orders(std::string_view label, BySlot<OperandSpec> operands) {
  operands[slot_of_sizes(Dimension::n)] = {"sizes_n", label, Access::read, OperandSpec::Kind::sizes};
  return operands;
}

extern const Families cholesky_families;

const Variant& cholesky_blocked();
const Variant& cholesky_fused();
const Variant& cholesky_fused_panels();
const Variant& cholesky_lanes();
const Variant& cholesky_panels();
const Variant& cholesky_strips();
const Variant& cholesky_team();
const Variant& cholesky_tiles();

// Whether a GPU's work-groups can wait for each other's results within one launch.
inline bool has_tile_schedule(const DeviceInfo& device) { return device.has_device_ordering; }

}  // namespace tilefit
