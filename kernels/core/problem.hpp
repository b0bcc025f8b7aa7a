// What is to be computed: the key under which winners are stored and found. Sizes are column-major.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "device/device.hpp"

namespace tilefit {

enum class Op { gemm, potrf, syrk, trsm, potrs, posv, logdet, herk };
enum class Type { f32, f64, c32, c64, f16, bf16 };
enum class Math { native, split, tf32 };
enum class Trans { none, transpose, conjugate };
enum class Uplo { full, lower, upper };
enum class Side { left, right };
enum class Diagonal { stored, unit };

constexpr int max_align = 16;

// Fields that an operation does not use keep these values.
struct Problem {
  Op op = Op::gemm;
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

  bool operator==(const Problem&) const = default;
};

// Which of a problem's fields an operation uses, besides n.
struct Fields {
  bool m = false;
  bool k = false;
  bool transa = false;
  bool transb = false;
  bool uplo = false;  // A GEMM may have one too, as a part of another operation.
  bool side = false;
  bool diagonal = false;
};

Fields fields_of(Op op);

struct ProblemHash {
  size_t operator()(const Problem& problem) const;
};

std::string_view name_of(Op op);
std::string_view name_of(Type type);
std::string_view name_of(Math math);
std::string_view name_of(Trans trans);
std::string_view name_of(Uplo uplo);
std::string_view name_of(Side side);
std::string_view name_of(Diagonal diagonal);

// The value with this name, in any letter case. Throws, with the names that there are, for any other text.
template <class Enum>
Enum parse_name(std::string_view text);

// "transa=N transb=T align=16": everything but the operation, type, math mode and sizes.
std::string attributes_of(const Problem& problem);
// Throws on an attribute that this release does not know.
void set_attributes(Problem& problem, std::string_view text);

// "gemm f32 4096x16x4096 NT", for people.
std::string describe(const Problem& problem);

}  // namespace tilefit
