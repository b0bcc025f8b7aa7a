// What is to be computed: the key under which winners are stored and found. Sizes are column-major.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "device/device.hpp"
#include "kernels/core/type.hpp"

namespace tilefit {

struct Operation;

// Refers to an operation's descriptor.
class Op {
 public:
  constexpr Op(const Operation& operation) : operation_(&operation) {}

  const Operation* operator->() const { return operation_; }
  // The command and the shared library each have their own copy of the descriptors.
  friend bool operator==(Op a, Op b) { return a.operation_ == b.operation_ || a.name() == b.name(); }
  std::string_view name() const;

 private:
  const Operation* operation_;
};

namespace ops {
extern const Operation gemm;  // That of a problem which names none. The others are declared in their folders.
}

enum class Math { native, split, tf32 };
enum class Trans { none, transpose, conjugate };
enum class Uplo { full, lower, upper };
enum class Side { left, right };
enum class Diagonal { stored, unit };
enum class Dimension { none, one, m, n, k };

constexpr int max_align = 16;

// Fields that an operation does not use keep these values.
struct Problem {
  Op op = ops::gemm;
  Type type = Type::f32;
  Math math = Math::native;
  Size m = 0;
  Size n = 0;
  Size k = 0;
  Size batch = 1;
  Trans transa = Trans::none;
  Trans transb = Trans::none;
  Uplo uplo = Uplo::full;  // The part of the output that is written, whose diagonal is real; in a solve, the part of A
                           // that is used.
  int align = max_align;   // Bytes that divide the address of every column of every operand.
  Side side = Side::left;  // Where A stands in a solve.
  Diagonal diagonal = Diagonal::stored;
  std::array<std::uint8_t, 8> own{};  // The attributes that its operation alone has. A child must not inherit them.
  bool is_variable = false;           // Whether each matrix has its own sizes; see variable.hpp.
  Dimension grouped = Dimension::none;

  bool operator==(const Problem&) const = default;
};

struct ProblemHash {
  size_t operator()(const Problem& problem) const;
};

constexpr Trans adjoint_in(Type type) { return is_complex(type) ? Trans::conjugate : Trans::transpose; }

inline std::string_view name_of(Op op) { return op.name(); }
std::string_view name_of(Math math);

// The Op, Type or Math with this name, in any letter case. Throws, with the names that there are, for any other text.
template <class Named>
Named parse_name(std::string_view text);
template <>
Op parse_name<Op>(std::string_view text);
template <>
Type parse_name<Type>(std::string_view text);
template <>
Math parse_name<Math>(std::string_view text);

// "transa=N transb=T align=16": everything but the operation, type, math mode and sizes.
std::string attributes_of(const Problem& problem);

// Throws on an attribute that this release does not know.
void set_attributes(Problem& problem, std::string_view text);

// "gemm f32 4096x16x4096 NT", for people.
std::string describe(const Problem& problem);

}  // namespace tilefit
