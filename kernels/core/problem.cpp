#include "kernels/core/problem.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/core/layout.hpp"

namespace tilefit {
namespace {

constexpr auto math_names = std::to_array<std::string_view>({"native", "split", "tf32"});

template <class Range, class NameOf>
size_t index_among(const Range& range, NameOf name_in, std::string_view meaning, std::string_view text) {
  std::array<std::string_view, 32> names;
  size_t count = 0;
  for (const auto& entry : range) names.at(count++) = std::invoke(name_in, entry);
  return index_of_name(std::span(names).first(count), meaning, text);
}

}  // namespace

std::string_view Op::name() const { return operation_->name; }

size_t ProblemHash::operator()(const Problem& p) const {
  const auto mixed = [](size_t radix, auto... fields) {
    size_t hash = 0;
    ((hash = hash * radix + static_cast<size_t>(fields)), ...);
    return hash;
  };
  const size_t kind = mixed(32, p.op->name.front(), p.op->name.back(), p.type, p.math, p.transa, p.transb, p.uplo,
                            p.align, p.side, p.diagonal);
  return mixed(1000003, p.grouped, p.is_variable, p.m, p.n, p.k, p.batch, std::bit_cast<std::uint64_t>(p.own), kind);
}

std::string_view name_of(Math math) { return math_names.at(static_cast<size_t>(math)); }

template <>
Op parse_name<Op>(std::string_view text) {
  return operations()[index_among(operations(), &Op::name, "operation", text)];
}

template <>
Type parse_name<Type>(std::string_view text) {
  return static_cast<Type>(index_among(type_facts, &TypeFacts::name, "type", text));
}

template <>
Math parse_name<Math>(std::string_view text) {
  return static_cast<Math>(index_of_name(math_names, "math mode", text));
}

std::string attributes_of(const Problem& problem) {
  std::string text;
  for (const Attribute* attribute : problem.op->attributes) {
    if (attribute->is_named_in(problem)) text += fmt::format("{}={} ", attribute->name, attribute->text_in(problem));
  }
  return text + fmt::format("align={}", problem.align);
}

void set_attributes(Problem& problem, std::string_view text) {
  for (const std::string_view setting : split(text, ' ')) {
    const std::vector<std::string_view> parts = split(setting, '=');
    require(parts.size() == 2, "'{}' is not an attribute", printable(setting));
    if (parts[0] == "align") {
      problem.align = parse_align(parts[1], problem.type);
      continue;
    }
    const auto attribute = std::ranges::find(problem.op->attributes, parts[0], &Attribute::name);
    require(attribute != problem.op->attributes.end(), "unknown attribute '{}'", printable(parts[0]));
    (*attribute)->parse_into(problem, parts[1]);
  }
}

std::string describe(const Problem& p) {
  std::string text =
      fmt::format("{} {} {}{}{}", name_of(p.op), name_of(p.type), p.op->has_m ? fmt::format("{}x", p.m) : "", p.n,
                  p.op->has_k ? fmt::format("x{}", p.k) : "");
  for (const Attribute* attribute : p.op->attributes) {
    if (!attribute->marks.empty()) {
      text += attribute->marks[attribute->get(p)];
    } else if (attribute->is_named_in(p)) {
      text += fmt::format(" {} {}", attribute->name, attribute->text_in(p));
    }
  }
  if (p.batch != 1) text += fmt::format(" batch {}", p.batch);
  if (p.math != Math::native) text += fmt::format(" {}", name_of(p.math));
  if (p.align != packed_align(p)) text += fmt::format(" align {}", p.align);
  return text;
}

}  // namespace tilefit
