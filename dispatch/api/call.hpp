// The one place that checks a call's arguments, and turns them into a column-major problem.
#pragma once

#include <tilefit/tilefit.h>

#include <array>
#include <string_view>

#include "kernels/core/layout.hpp"
#include "kernels/core/plan.hpp"

namespace tilefit {

struct CallOperand {
  std::string_view name;  // As the caller knows it: "gemm: A".
  tilefit_matrix given{};
  Layout layout;  // Empty if the call does not touch it.
  int element_bytes = 0;
  bool is_read = false;
  bool is_written = false;

  Uplo part = Uplo::full;  // What is used of it.
  enum class Diagonal { with, without, alone } diagonal = Diagonal::with;
  Size misalignment = 0;  // The low bits of its memory's address, once the handle has looked.
  Place place{nullptr, reinterpret_cast<std::intptr_t>(given.memory)};  // Of that memory. An OpenCL handle sets it.

  bool is_used() const { return layout.extent() > 0; }
  Size bytes_needed() const { return (given.offset + layout.extent()) * element_bytes; }
  // Of its first element, in host memory.
  Size address() const { return reinterpret_cast<std::intptr_t>(given.memory) + given.offset * element_bytes; }
  // Where it lies in device memory.
  Matrix matrix() const {
    return is_used() ? Matrix{given.memory, given.offset, layout.ld, layout.stride, misalignment} : Matrix{};
  }
};

struct Call {
  Problem problem;                      // All but its alignment and math mode, which the handle knows.
  std::array<CallOperand, 4> operands;  // A, B, C and info, as in Operands.
  Scalar alpha = 1;
  Scalar beta = 0;
  bool has_work = true;

  bool only_scales() const { return alpha == 0.0; }
  bool counts_in_32_bits() const;
  // These two are for operands in device memory.
  int align() const;
  Operands in_place(Memory workspace) const;
};

struct GemmArguments {
  tilefit_type type;
  tilefit_layout layout;
  tilefit_transpose transa;
  tilefit_transpose transb;
  Size m;
  Size n;
  Size k;
  tilefit_matrix a;
  tilefit_matrix b;
  tilefit_matrix c;
  Size batch;
};

// All throw Fault::invalid_argument, naming the argument. None looks at the operands' memory.
Call gemm_call(const GemmArguments& x);

// What the calls on a triangle begin with.
struct Triangular {
  tilefit_type type;
  tilefit_layout layout;
  tilefit_uplo uplo;
  Size batch;
};

Call potrf_call(const Triangular& x, Size n, const tilefit_matrix& a, const tilefit_matrix& info);
// Of syrk or herk.
Call rank_update_call(Op op, const Triangular& x, tilefit_transpose trans, Size n, Size k, const tilefit_matrix& a,
                      const tilefit_matrix& c);
Call trsm_call(const Triangular& x, tilefit_side side, tilefit_transpose trans, tilefit_diagonal diagonal, Size m,
               Size n, const tilefit_matrix& a, const tilefit_matrix& b);
Call potrs_call(const Triangular& x, Size n, Size nrhs, const tilefit_matrix& a, const tilefit_matrix& b);
Call posv_call(const Triangular& x, Size n, Size nrhs, const tilefit_matrix& a, const tilefit_matrix& b,
               const tilefit_matrix& info);
Call logdet_call(tilefit_type type, Size n, const tilefit_matrix& a, const tilefit_matrix& result, Size batch);

// These complete a call of gemm, syrk or herk, and of trsm. With nothing to multiply, it only scales its output.
Call with_scalars(Call call, const void* alpha, const void* beta);
Call with_alpha(Call call, const void* alpha);
// What a call of any of those four becomes with alpha = 0.
Call with_zero_alpha(Call call);

tilefit_type public_type(Type type);
// "host", "OpenCL" or "CUDA".
std::string_view name_of(tilefit_location location);

}  // namespace tilefit
