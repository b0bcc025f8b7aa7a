// One GEMM call amid poisoned memory, and its exact result by the host.
#pragma once

#include "kernels/check/host_matrix.hpp"
#include "tests/support/rig.hpp"

namespace tilefit::test {

// The value at (row, column, matrix) of an operand as it enters the product. NaN leaves the poison there.
using Values = std::function<double(Size, Size, Size)>;

Values all(double value);
Values small_integers(int seed);
// Along a k of 4096, sums pass through values that 16 bits cannot hold, wherever k is cut.
Values up_and_down();

struct GemmCase {
  Type type = Type::f32;
  Size m = 0;
  Size n = 0;
  Size k = 0;
  Size batch = 1;
  bool transa = false;
  bool transb = false;
  bool row_major = false;
  bool shares_b = false;
  bool interleaved = false;  // The matrices of a batch are blocks of rows of one taller matrix.
  double alpha = 1;
  double beta = 0;
  int repeats = 1;                // How often the call will run. More than once needs a beta of 1.
  Size padding = 0;               // After each column, and after each matrix.
  std::array<Size, 3> offsets{};  // A buffer ends with its operand's last element.
  Values a = small_integers(1);
  Values b = small_integers(2);
  Values c = small_integers(3);
};

class GemmCall {
 public:
  // Without a rig, the operands stay in host memory.
  GemmCall(const GemmCase& gemm, const Rig* rig);

  // Makes fresh buffers from what the host holds. The constructor does so too.
  void upload();

  void prepare(const Handle& handle) const;
  tilefit_status enqueue(tilefit_handle handle, const tilefit_events* events = nullptr);
  tilefit_status enqueue(const Handle& handle, const tilefit_events* events = nullptr) {
    return enqueue(handle.get(), events);
  }

  // Empty if C is exactly right, and all around it untouched.
  std::string mistake();

 private:
  friend void check_gemms(const Rig& rig, const Handle& handle, const std::vector<GemmCase>& cases);

  GemmCase case_;
  const Rig* rig_;
  std::vector<HostMatrix> matrices_;  // A, B, C and the expected C.
  std::array<tilefit_matrix, 3> operands_{};
};

void check_gemm(const Rig* rig, tilefit_handle handle, const GemmCase& gemm);
inline void check_gemm(const Rig* rig, const Handle& handle, const GemmCase& gemm) {
  check_gemm(rig, handle.get(), gemm);
}
// With all operands in one buffer, so that the host waits for the device only once.
void check_gemms(const Rig& rig, const Handle& handle, const std::vector<GemmCase>& cases);

}  // namespace tilefit::test
