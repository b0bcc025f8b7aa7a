// The one place that checks a call's arguments, and turns them into a column-major problem.
#pragma once

#include <tilefit/tilefit.h>

#include <array>
#include <string_view>

#include "kernels/copy/copy.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/plan.hpp"

namespace tilefit {

enum class Batching { strided, pointers };

struct CallOperand {
  size_t source = 0;      // Its slot as the caller sees it.
  std::string_view name;  // As the caller knows it: "gemm: A".
  tilefit_matrix given{};
  Layout layout;  // Empty if the call does not touch it.
  int element_bytes = 0;
  bool is_read = false;
  bool is_written = false;
  bool is_pointer_array = false;  // Its memory and its offset are then those of the array, and it has no stride.

  Uplo part = Uplo::full;  // What is used of it.
  DiagonalUse diagonal = DiagonalUse::with;
  Size misalignment = 0;  // The low bits of its memory's address, once the handle has looked.
  Place place;            // Of that memory: its address, until an OpenCL handle has looked.

  bool is_used() const { return layout.rows > 0 && layout.columns > 0 && layout.batch > 0; }
  // Of what its memory holds.
  int item_bytes() const { return is_pointer_array ? sizeof(void*) : element_bytes; }
  Size bytes_needed() const {
    return (given.offset + (is_pointer_array ? layout.batch : layout.extent())) * item_bytes();
  }
  // Of its first element, in host memory.
  Size address() const { return reinterpret_cast<std::intptr_t>(given.memory) + given.offset * item_bytes(); }
  // Where it lies in device memory.
  Matrix matrix() const {
    return is_used() ? Matrix{given.memory, given.offset, layout.ld, layout.stride, misalignment} : Matrix{};
  }
};

struct Call {
  Problem problem;  // All but its alignment and math mode, which the handle knows.
  BySlot<CallOperand> operands;
  Scalar alpha = 1;
  Scalar beta = 0;
  bool has_work = true;
  OtherTriangle other_triangle = OtherTriangle::keep;

  bool has_pointer_arrays() const { return operands[slot::c].is_pointer_array || operands[slot::a].is_pointer_array; }
  bool only_scales() const { return alpha == 0.0; }
  bool counts_in_32_bits() const;
  // These two are for operands in device memory.
  int align() const;
  Operands in_place(Memory workspace) const;
};

// A row-major matrix is the transpose of a column-major one.
Request column_major_request(const Problem& given, bool is_row_major);

// For a problem as the caller sees it. Throws Fault::invalid_argument, naming the argument. It does not look at the
// operands' memory.
Call call_of(const Problem& given, bool is_row_major, const BySlot<tilefit_matrix>& matrices,
             Batching batching = Batching::strided);

// These complete a call, and may leave a simpler one: with nothing to multiply, it only scales its output.
void set_factors(Call& call, Scalar alpha, Scalar beta);
// From values of the caller's. Those that the operation lacks are not read.
void read_factors(Call& call, const void* alpha, const void* beta);

// Of alpha and beta, as the caller gives them.
inline Type factor_type_of(const Problem& p) {
  return p.op->factors == Operation::Factors::real_alpha_and_beta ? real_of(p.type) : operand_type(p, slot::c);
}

// `call` is for the message.
Type type_of(std::string_view call, tilefit_type type);
tilefit_type public_type(Type type);
// "host", "OpenCL" or "CUDA".
std::string_view name_of(tilefit_location location);

}  // namespace tilefit
