// The host's side of variable.cl.
#pragma once

#include "device/compiler.hpp"
#include "embedded/kernels/common/variable.cl.hpp"
#include "kernels/core/operation.hpp"

namespace tilefit {

inline std::string_view variable_file() { return embedded::kernels_common_variable; }

inline void define_batching(Source& source, const Problem& problem) {
  if (problem.is_variable) source.define("variable", 1);
}

// Of a batch of square matrices.
inline const Matrix& orders_in(const Operands& x) { return x[slot_of_sizes(Dimension::n)]; }

}  // namespace tilefit
