// The addresses of a batch's matrices in device memory, as NVIDIA's batched calls take them.
#pragma once

#include "kernels/libraries/cublas_types.hpp"

namespace tilefit {

// Beyond this batch, the launches of a loop alone take longer than the batched call's work.
constexpr Size most_looped = 1024;

class PointerTable {
 public:
  PointerTable(Device& device, const Problem& problem)
      : type_(problem.type), pointers_(problem.batch), table_(device.allocate(problem.batch * Size{sizeof(void*)})) {}

  // The table is sent once for each set of operands, so it is not part of the time.
  void* of(const Matrix& matrix, Queue& queue) {
    if (std::exchange(sent_, matrix) != matrix) {
      for (Size i = 0; i < std::ssize(pointers_); ++i) pointers_[i] = first_element(matrix.from(0, 0, i), type_);
      queue.write(table_.get(), 0, pointers_.data(), std::ssize(pointers_) * Size{sizeof(void*)});
    }
    return table_.get();
  }

 private:
  Type type_;
  Matrix sent_;
  std::vector<void*> pointers_;
  Buffer table_;
};

}  // namespace tilefit
