// A small batch of matrices on the host, for checks. All that is not set is poison, a guard at both ends included.
#pragma once

#include <vector>

#include "kernels/check/case.hpp"

namespace tilefit {

class HostMatrix {
 public:
  // `offset` elements come before the first matrix, and `guard` after the last.
  HostMatrix(Type type, const Layout& layout, Size offset = 16, Size guard = 16);

  void set(Size row, Size column, Size matrix, Scalar value);
  void fill(const Fill& fill);
  // The real part.
  double get(Size row, Size column, Size matrix) const;

  // Calls `visit(row, column, matrix)` for each element of that part of each matrix.
  template <class Visit>
  void for_each(Uplo part, Visit visit) const {
    for (Size matrix = 0; matrix < layout_.batch; ++matrix) {
      for (Size column = 0; column < layout_.columns; ++column) {
        for (Size row = 0; row < layout_.rows; ++row) {
          if (is_written(part, row, column)) visit(row, column, matrix);
        }
      }
    }
  }

  // The copy lasts until the next upload, or as long as this object.
  Matrix upload(Device& device, Queue& queue);
  void download(Queue& queue);

  // Where `expected` holds poison, this matrix must hold the same bits. Elsewhere it is held against `factor` times
  // that, within the larger of an absolute and a relative tolerance.
  Mistake compare(const HostMatrix& expected, double tolerance, double relative = 0, double factor = 1) const;

  const Layout& layout() const { return layout_; }
  void* data() { return bytes_.data(); }
  Size bytes() const { return std::ssize(bytes_); }

 private:
  Scalar at(Size index) const;
  bool is_poison(Size index) const;

  Type type_;
  Layout layout_;
  Size offset_;
  std::vector<std::uint8_t> bytes_;
  Buffer buffer_;
};

// Runs a plan once with a poisoned workspace of exactly its size, and waits for it.
void run_once(const Plan& plan, const Operands& operands, Device& device, Queue& queue);

}  // namespace tilefit
