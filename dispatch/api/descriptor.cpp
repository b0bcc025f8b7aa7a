#include "dispatch/api/descriptor.hpp"

#include <bit>

#include "base/error.hpp"

using namespace tilefit;

namespace {

constexpr auto other_triangle_names = std::to_array<std::string_view>({"keep", "zero", "adjoint"});

// With factors, a call may turn out to have nothing to do.
bool leaves_a_triangle(Op op) {
  const BySlot<OperandShape> shapes = op->shapes(usual_problem(op, Type::f32));
  for (size_t i = 0; i < slot_count; ++i) {
    if (op->operands[i].is_written() && shapes[i].part != Uplo::full) return op->factors == Operation::Factors::none;
  }
  return false;
}

[[noreturn]] void refuse_name(Op op, std::string_view meaning, std::string_view name,
                              std::vector<std::string_view> known) {
  std::erase(known, "");
  fail(Fault::invalid_argument, "{} has no {} '{}'; it has {}", op->name, meaning, printable(name),
       listed(known, "and"));
}

void require_power_of_two(Op op, Size align) {
  require(align > 0 && std::has_single_bit(static_cast<std::uint64_t>(align)),
          "{}: align is {}, and must be a power of two", op->name, align);
}

}  // namespace

size_t tilefit::slot_named(Op op, std::string_view name) {
  const auto* found = std::ranges::find(op->operands, name, &OperandSpec::name);
  if (found != op->operands.end() && !name.empty()) return found - op->operands.begin();
  std::vector<std::string_view> known(slot_count);
  std::ranges::transform(op->operands, known.begin(), &OperandSpec::name);
  refuse_name(op, "operand", name, known);
}

void tilefit_desc_s::set_int(std::string_view name, Size value) {
  const std::vector<std::string_view> known{op_->has_m ? "m" : "", "n", op_->has_k ? "k" : "", "batch", "align"};
  const auto found = std::ranges::find(known, name);
  if (found == known.end() || name.empty()) refuse_name(op_, "integer", name, known);
  require(value >= 0, "{}: {} is {}, and must not be negative", op_->name, name, value);
  if (name == "align") require_power_of_two(op_, value);
  counts_[*found] = value;
}

void tilefit_desc_s::set_text(std::string_view name, std::string_view value) {
  if (name == "type") {
    type_ = parse_name<Type>(value);
  } else if (name == "math") {
    math_ = parse_name<Math>(value);
  } else if (name == "layout") {
    is_row_major_ = index_of_name(std::to_array<std::string_view>({"column_major", "row_major"}), "layout", value) == 1;
  } else if (name == "batching") {
    const bool may_vary = op_->attribute(name) != nullptr;
    const size_t form = index_of_name(attributes::batching.values.first(may_vary ? 3 : 2), "batching", value);
    batching_ = attributes::batching.values[form] == "pointers" ? Batching::pointers : Batching::strided;
    attributes_[&attributes::batching] = static_cast<int>(form);
  } else if (name == "other_triangle" && leaves_a_triangle(op_)) {
    other_triangle_ = static_cast<OtherTriangle>(index_of_name(other_triangle_names, "other_triangle", value));
  } else if (const Attribute* attribute = op_->attribute(name)) {
    attributes_[attribute] = static_cast<int>(index_of_name(attribute->values, attribute->meaning, value));
  } else {
    std::vector<std::string_view> known{"type", "math", "layout"};
    for (const Attribute* own : op_->attributes) known.push_back(op_->attribute(own->name) != nullptr ? own->name : "");
    known.insert(known.end(), {op_->attribute("batching") == nullptr ? "batching" : "",
                               leaves_a_triangle(op_) ? "other_triangle" : ""});
    refuse_name(op_, "attribute", name, known);
  }
}

void tilefit_desc_s::set_operand(std::string_view name, tilefit_type type, Size ld, Size stride, Size align) {
  const size_t i = slot_named(op_, name);
  if (align != 0) require_power_of_two(op_, align);
  const bool has_type = type != 0 && op_->operands[i].kind != OperandSpec::Kind::info;
  operands_[i] = {has_type ? std::optional(type_of(op_->name, type)) : std::nullopt, ld, stride, align};
}

Problem tilefit_desc_s::problem(Math usual_math) const {
  std::optional<Type> type = type_;
  for (const Operand& operand : operands_) type = type ? type : operand.type;
  Problem p = usual_problem(op_, type.value_or(Type::f32));
  require_kernels_for(op_, p.type);
  p.math = math_.value_or(p.type == Type::f32 ? usual_math : Math::native);
  require(p.math == Math::native || p.type == Type::f32, "math {} is for f32, not {}", name_of(p.math),
          name_of(p.type));

  const auto count = [&](std::string_view name) {
    require(counts_.contains(name), "{}: {} is not set", op_->name, name);
    return counts_.at(name);
  };
  p.m = op_->has_m ? count("m") : 0;
  p.n = count("n");
  p.k = op_->has_k ? count("k") : 0;
  p.batch = count("batch");
  for (const auto& [attribute, value] : attributes_) attribute->set(p, value);
  for (size_t i = 0; i < slot_count; ++i) {
    const Type wanted = operand_type(p, i);
    const Type given = operands_[i].type.value_or(wanted);
    require(given == wanted, "{} is {}, and the problem {} {}", op_->operands[i].label, name_of(given),
            wanted == p.type ? "is" : "has it in", name_of(wanted));
  }
  return p;
}

Call tilefit_desc_s::call(tilefit_location location, Math usual_math) const {
  const Problem given = problem(usual_math);
  const Request request = column_major_request(given, is_row_major_);
  const BySlot<OperandShape> shapes = op_->shapes(request.problem);
  BySlot<tilefit_matrix> matrices{};
  for (size_t i = 0; i < slot_count; ++i) {
    const Operand& operand = operands_[request.sources[i]];
    const bool has_ld = operand.ld != 0 && op_->operands[i].kind == OperandSpec::Kind::matrix;
    const Size ld = has_ld ? operand.ld : std::max<Size>(1, size_of(shapes[i].rows, request.problem));
    // A stride that is too large is refused below.
    const double packed = std::clamp(
        static_cast<double>(ld) * static_cast<double>(size_of(shapes[i].columns, request.problem)), 0.0, 0x1p60);
    matrices[request.sources[i]] = {location, nullptr, 0, ld,
                                    operand.stride == TILEFIT_PACKED ? static_cast<Size>(packed) : operand.stride};
  }

  if (batching_ == Batching::pointers) {
    require(other_triangle_ == OtherTriangle::keep, "{}: other_triangle is for strided batches", op_->name);
    if (location == TILEFIT_OPENCL_MEMORY)
      fail(Fault::unsupported, "{}: OpenCL's buffers have no addresses; give a strided batch", op_->name);
  }
  Call call = call_of(given, is_row_major_, matrices, batching_);
  call.other_triangle = other_triangle_;
  for (size_t i = 0; i < slot_count; ++i) {
    if (call.operands[i].is_pointer_array) continue;
    const Size own = operands_[request.sources[i]].align;
    CallOperand& operand = call.operands[i];
    // The descriptor's own speaks of the inputs, beside which a wider operand is still aligned for its type.
    const Size least = operand.element_bytes > bytes_of(given.type) ? operand.element_bytes : 1;
    const Size align = own != 0 ? own : std::max(least, counts_.at("align"));
    require(align >= operand.element_bytes, "{} is aligned to {} bytes, and its elements have {}", operand.name, align,
            operand.element_bytes);
    operand.misalignment = align % max_align;
  }
  return call;
}
