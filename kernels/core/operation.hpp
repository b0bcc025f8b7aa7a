// The one description of an operation. The layers above work from it, and never ask which operation they have.
#pragma once

#include <optional>
#include <vector>

#include "kernels/core/attribute.hpp"
#include "kernels/core/plan.hpp"
#include "kernels/core/variable.hpp"

namespace tilefit {

struct Case;
class Random;
enum class Check;

// What is wrong with a result; nothing if it is right.
using Mistake = std::optional<std::string>;

// A call as it was given, without its memory. The operation may turn it into one that has the same result.
struct Request {
  Problem problem;
  Scalar alpha = 1;
  Scalar beta = 0;
  bool has_work = true;
  BySlot<std::uint8_t> sources = [] {  // For each operand, the slot that it came from.
    BySlot<std::uint8_t> slots{};
    for (size_t i = 0; i < slot_count; ++i) slots[i] = static_cast<std::uint8_t>(i);
    return slots;
  }();
};

// The sizes along which a problem may be cut into blocks of the same operation. A batch always may.
struct Cuts {
  bool m_and_n = false;
  bool k = false;  // Each block after the first adds to C.
};

// How problems fall into families. Within one, a config compiles to the same programs, so that a few configs and a cost
// model can serve it all. A typical problem stands for each; it has the least alignment of its family, and its plans
// use every helper kernel.
struct Families {
  std::vector<Problem> (*all)(const DeviceInfo&, Type, Math);
  Problem (*of)(const Problem&, const DeviceInfo&);
  // What sets one apart from the others of its type.
  std::string (*name)(const Problem& family);
  // A random, tightly packed problem, of any family and size that applications call.
  Problem (*draw)(Type, Math, Random&);
  // The time that one needs of a run, against one of GEMM's.
  double effort = 1;
};

struct Operation {
  enum class Factors { none, alpha, alpha_and_beta, real_alpha_and_beta };

  std::string_view name;
  TypeSet types;
  bool has_m = false;  // All have n and a batch.
  bool has_k = false;
  std::span<const Attribute* const> attributes;
  BySlot<OperandSpec> operands;
  Factors factors = Factors::none;
  BySlot<OperandShape> (*shapes)(const Problem&);
  // Null if all operands but info and sizes have the problem's type.
  Type (*type_in)(const Problem&, size_t slot) = nullptr;

  // These three may be null. The first throws for attributes that do not go together.
  void (*require_valid)(const Problem&) = nullptr;
  // Makes a row-major request a column-major one on the transposed matrices. Its triangle is the other one already.
  void (*transpose)(Request&) = nullptr;
  // For what is left of a request when a size or alpha is 0.
  void (*simplify)(Request&) = nullptr;

  // The least work and the least traffic, in operations and bytes.
  double (*flops)(const Problem&);
  double (*traffic)(const Problem&);

  // Inputs with known answers, at any size.
  std::vector<Case> (*cases)(const Problem&, Check);
  // A small problem whose sizes fit no tile, and for which a config compiles to the same programs.
  Problem (*ragged)(const Problem&);
  // Like `ragged`, for the kernels that its sizes leave idle. Null if there are none.
  Problem (*further_ragged)(const Problem&) = nullptr;
  // A small part of the problem that runs on the same operands, with the same programs.
  Problem (*fraction)(const Problem&);

  Cuts (*cuts)(const Problem&) = [](const Problem& /*problem*/) { return Cuts{}; };
  // What `tune` takes unasked, on a device whose largest square has that order. Null where the speed follows from
  // other operations'.
  std::vector<Problem> (*workload)(const DeviceInfo&, Type, Size largest) = nullptr;
  // Null for an operation without portfolios. Its operands must tolerate any finite values, except for a result of
  // order n that it updates in place: that one is timed with a dominant diagonal.
  const Families* families = nullptr;

  // One that a user may set. Null if it has none of that name.
  const Attribute* attribute(std::string_view attribute_name) const;
};

// All of them. The table is in kernels/registry.cpp.
std::span<const Op> operations();

// Those that a user may set, of all operations, each once. The basic ones come first.
std::vector<const Attribute*> all_attributes();

inline Type operand_type(const Problem& problem, size_t slot) {
  if (problem.op->operands[slot].has_integers()) return Type::i32;
  return problem.op->type_in != nullptr ? problem.op->type_in(problem, slot) : problem.type;
}
inline int element_bytes(const Problem& problem, size_t slot) { return bytes_of(operand_type(problem, slot)); }

// Alpha or beta as kernels take it, which is in the arithmetic of the result.
inline Argument factor_argument(const Problem& problem, Scalar value) {
  return scalar_argument(operand_type(problem, slot::c), value);
}

// With no sizes yet, and the attributes that a user gets by naming none.
Problem usual_problem(Op op, Type type);

// The problem for a part of k that is not the last.
Problem without_epilogue(Problem problem);

// Throws Fault::unsupported, with the reason, if no device could serve the operation in this type.
void require_kernels_for(Op op, Type type);
// The same if no kernel could serve the problem on this device.
void require_support(const Problem& problem, const DeviceInfo& device);

// `base` plus what `size` leaves over a multiple of four: kernels choose their vector widths by that rest.
constexpr Size with_rest_of(Size size, Size base) { return base + size % 4; }

// As `fraction`, for an operation whose work grows steeply with n.
Problem fraction_of_order(const Problem& problem);

}  // namespace tilefit
