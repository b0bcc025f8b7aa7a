// Reads a call of a drop-in.
#pragma once

#include "dispatch/api/call.hpp"
#include "dispatch/blas/request.hpp"

namespace tilefit::blas {

Op op_of(const Request& x);
bool is_empty(const Problem& p);

// The position of the first, in the reference's order; 0 if all are legal.
int first_illegal_argument(const Request& x);

// These two are for a legal request. Only the second reads alpha and beta.
Problem problem_of(const Request& x);
Call call_of(const Request& x);

// For the routines of LAPACK that look for a zero on the diagonal, and then change nothing: its number from 1, or 0.
std::int32_t first_zero_pivot(const Request& x);

// trsv's vector may have gaps or run backwards. This is a copy that does neither.
class PackedVector {
 public:
  explicit PackedVector(const Request& trsv);

  const Request& request() const { return packed_; }
  void give_back() { move(true); }

 private:
  void move(bool back);

  Request given_;
  Request packed_;
  std::vector<std::byte> elements_;
};

}  // namespace tilefit::blas
