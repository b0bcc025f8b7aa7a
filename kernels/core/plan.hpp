// A problem made ready to run: compiled programs, a launch sequence and a workspace size.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "device/device.hpp"
#include "kernels/core/element.hpp"
#include "kernels/core/operand.hpp"

namespace tilefit {

// A batch of column-major matrices on the device. Counts are in elements.
struct Matrix {
  Memory memory = nullptr;
  Size offset = 0;
  Size ld = 0;
  Size stride = 0;
  Size misalignment = 0;  // The low bits of the memory's own address.

  bool operator==(const Matrix&) const = default;

  Matrix from(Size row, Size column, Size matrix = 0) const {
    return {memory, offset + row + column * ld + matrix * stride, ld, stride, misalignment};
  }

  // The bytes, up to max_align, that divide the address of every column.
  int align(int element_bytes) const {
    const Size bits = max_align | misalignment | (offset | ld | stride) * element_bytes;
    return static_cast<int>(bits & -bits);
  }
};

struct Operands {
  Matrix a;     // Read.
  Matrix b;     // Read.
  Matrix c;     // Written. Cholesky's one matrix is this one.
  Matrix info;  // One 32-bit integer for each matrix of a factorisation.
  Scalar alpha = 1;
  Scalar beta = 0;
  Memory workspace = nullptr;  // Of at least the plan's size, with any content.

  std::array<Matrix, slot_count - slot::own> own{};

  Matrix& operator[](size_t i) { return i < slot::own ? *std::array{&a, &b, &c, &info}[i] : own[i - slot::own]; }
  const Matrix& operator[](size_t i) const { return const_cast<Operands&>(*this)[i]; }

  Operands with(Memory space) const { return {a, b, c, info, alpha, beta, space, own}; }
};

// Runs one problem on any operands that have its alignment.
class Plan {
 public:
  virtual ~Plan() = default;
  virtual void enqueue(Queue& queue, const Operands& operands) const = 0;
  virtual Size workspace_bytes() const { return 0; }
};

// A plan that is no more than this function.
std::unique_ptr<Plan> plan_of(std::function<void(Queue&, const Operands&)> enqueue, Size workspace_bytes = 0);

// A kernel has parameters for those that are not null.
using OptionalMatrices = std::array<const Matrix*, slot::sizes - slot::own>;

// One kernel with its work-group size. The kernel's first parameter is `Size first_group`, to be added to its group
// index: a grid that is too large for a device becomes several launches.
class Launcher {
 public:
  // Throws Fault::unsupported if the compiled kernel does not fit the device.
  Launcher(std::shared_ptr<Program> program, const std::string& kernel, int group_size, Compiler& compiler,
           KernelTraits traits = {});

  // A Matrix is passed as the four parameters of MATRIX in element.cl.
  template <class... Values>
  void operator()(Queue& queue, Size groups, const Values&... values) const {
    std::array<Argument, (1 + ... + most_arguments<Values>)> arguments;
    Argument* next = arguments.data() + 1;
    (append(next, values), ...);
    launch(queue, groups, {arguments.data(), next});
  }

  int group_size() const { return group_size_; }
  // Its launches must have whole clusters, and be small enough not to be cut.
  Launcher in_clusters(int groups) const;
  // Work-groups that start while an earlier launch ends go where there is room, and would pile up there. These ask for
  // so much local memory that no compute unit takes more than its share of `groups`.
  Launcher spread_evenly(Size groups, const DeviceInfo& device) const;

 private:
  template <class Value>
  static constexpr size_t most_arguments = std::is_same_v<Value, Matrix>             ? 4
                                           : std::is_same_v<Value, OptionalMatrices> ? 4 * OptionalMatrices().size()
                                                                                     : 1;

  static void append(Argument*& next, const Argument& value) { *next++ = value; }
  static void append(Argument*& next, const Matrix& matrix) {
    *next++ = matrix.memory;
    for (const Size count : {matrix.offset, matrix.ld, matrix.stride}) *next++ = count;
  }
  static void append(Argument*& next, const OptionalMatrices& matrices) {
    for (const Matrix* matrix : matrices) {
      if (matrix != nullptr) append(next, *matrix);
    }
  }
  void launch(Queue& queue, Size groups, std::span<Argument> arguments) const;

  std::shared_ptr<Program> program_;
  Kernel kernel_;
  int group_size_;
  Size most_groups_;  // Of one launch.
};

// For a kernel that works with any GROUP_SIZE that is a power of two. That is defined as `wanted`, or as less where the
// device or the compiled kernel allows no more.
Launcher launcher_within_limits(const Source& source, const std::string& kernel, int wanted, Compiler& compiler,
                                KernelTraits traits = {});

}  // namespace tilefit
