#include "kernels/core/problem.hpp"

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/core/layout.hpp"

namespace tilefit {
namespace {

template <class Enum>
struct Names;

template <>
struct Names<Op> {
  static constexpr std::string_view what = "operation";
  static constexpr auto values =
      std::to_array<std::string_view>({"gemm", "potrf", "syrk", "trsm", "potrs", "posv", "logdet", "herk"});
};
template <>
struct Names<Type> {
  static constexpr std::string_view what = "type";
  static constexpr auto values = std::to_array<std::string_view>({"f32", "f64", "c32", "c64", "f16", "bf16"});
};
template <>
struct Names<Math> {
  static constexpr std::string_view what = "math mode";
  static constexpr auto values = std::to_array<std::string_view>({"native", "split", "tf32"});
};
template <>
struct Names<Trans> {
  static constexpr std::string_view what = "transpose";
  static constexpr auto values = std::to_array<std::string_view>({"N", "T", "C"});
};
template <>
struct Names<Uplo> {
  static constexpr std::string_view what = "triangle";
  static constexpr auto values = std::to_array<std::string_view>({"", "L", "U"});  // The whole matrix has no name.
};

template <>
struct Names<Side> {
  static constexpr std::string_view what = "side";
  static constexpr auto values = std::to_array<std::string_view>({"L", "R"});
};
template <>
struct Names<Diagonal> {
  static constexpr std::string_view what = "diagonal";
  static constexpr auto values = std::to_array<std::string_view>({"N", "U"});
};

template <class Enum>
std::string_view look_up(Enum value) {
  return Names<Enum>::values.at(static_cast<size_t>(value));
}

}  // namespace

Fields fields_of(Op op) {
  switch (op) {
    case Op::gemm: return {.m = true, .k = true, .transa = true, .transb = true};
    case Op::potrf: return {.uplo = true};
    case Op::syrk:
    case Op::herk: return {.k = true, .transa = true, .uplo = true};
    case Op::trsm: return {.m = true, .transa = true, .uplo = true, .side = true, .diagonal = true};
    case Op::potrs:
    case Op::posv: return {.k = true, .uplo = true, .side = true};
    case Op::logdet: break;
  }
  return {};
}

size_t ProblemHash::operator()(const Problem& p) const {
  size_t hash = 0;
  const auto mix = [&hash](auto... fields) { ((hash = hash * 1000003U + static_cast<size_t>(fields)), ...); };
  mix(p.op, p.type, p.math, p.m, p.n, p.k, p.batch, p.transa, p.transb, p.uplo, p.align);
  if (fields_of(p.op).side) mix(p.side, p.diagonal);
  return hash;
}

std::string_view name_of(Op op) { return look_up(op); }
std::string_view name_of(Type type) { return look_up(type); }
std::string_view name_of(Math math) { return look_up(math); }
std::string_view name_of(Trans trans) { return look_up(trans); }
std::string_view name_of(Uplo uplo) { return look_up(uplo); }
std::string_view name_of(Side side) { return look_up(side); }
std::string_view name_of(Diagonal diagonal) { return look_up(diagonal); }

template <class Enum>
Enum parse_name(std::string_view text) {
  const auto& names = Names<Enum>::values;
  if (const auto* exact = std::ranges::find(names, text); exact != names.end() && !text.empty())
    return static_cast<Enum>(exact - names.begin());
  std::string known;
  int index = 0;
  for (const std::string_view name : Names<Enum>::values) {
    if (!name.empty() && lower_case(name) == lower_case(trim(text))) return static_cast<Enum>(index);
    known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
    ++index;
  }
  fail(Fault::invalid_argument, "unknown {} '{}'; use one of {}", Names<Enum>::what, printable(text), known);
}

template Op parse_name<Op>(std::string_view);
template Type parse_name<Type>(std::string_view);
template Math parse_name<Math>(std::string_view);
template Trans parse_name<Trans>(std::string_view);
template Uplo parse_name<Uplo>(std::string_view);
template Side parse_name<Side>(std::string_view);
template Diagonal parse_name<Diagonal>(std::string_view);

std::string attributes_of(const Problem& problem) {
  std::string text;
  const Fields has = fields_of(problem.op);
  if (has.transa) text += fmt::format("transa={} ", name_of(problem.transa));
  if (has.transb) text += fmt::format("transb={} ", name_of(problem.transb));
  if (problem.uplo != Uplo::full) text += fmt::format("uplo={} ", name_of(problem.uplo));
  if (has.side) text += fmt::format("side={} ", name_of(problem.side));
  if (has.diagonal) text += fmt::format("diag={} ", name_of(problem.diagonal));
  return text + fmt::format("align={}", problem.align);
}

void set_attributes(Problem& problem, std::string_view text) {
  for (const std::string_view attribute : split(text, ' ')) {
    const std::vector<std::string_view> parts = split(attribute, '=');
    if (parts.size() != 2) fail(Fault::invalid_argument, "'{}' is not an attribute", printable(attribute));
    const Fields has = fields_of(problem.op);
    if (parts[0] == "transa") {
      problem.transa = parse_name<Trans>(parts[1]);
    } else if (parts[0] == "transb") {
      problem.transb = parse_name<Trans>(parts[1]);
    } else if (parts[0] == "uplo") {
      problem.uplo = parse_name<Uplo>(parts[1]);
    } else if (parts[0] == "side" && has.side) {
      problem.side = parse_name<Side>(parts[1]);
    } else if (parts[0] == "diag" && has.diagonal) {
      problem.diagonal = parse_name<Diagonal>(parts[1]);
    } else if (parts[0] == "align") {
      problem.align = parse_align(parts[1], problem.type);
    } else {
      fail(Fault::invalid_argument, "unknown attribute '{}'", printable(parts[0]));
    }
  }
}

std::string describe(const Problem& p) {
  std::string text = fmt::format("{} {} ", name_of(p.op), name_of(p.type));
  const Fields has = fields_of(p.op);
  text += fmt::format("{}{}{}", has.m ? fmt::format("{}x", p.m) : "", p.n, has.k ? fmt::format("x{}", p.k) : "");
  if (has.transa) text += fmt::format(" {}{}", name_of(p.transa), has.transb ? name_of(p.transb) : "");
  if (p.uplo != Uplo::full) text += fmt::format(" {}", name_of(p.uplo));
  if (p.side == Side::right) text += " right";
  if (p.diagonal == Diagonal::unit) text += " unit";
  if (p.batch != 1) text += fmt::format(" batch {}", p.batch);
  if (p.math != Math::native) text += fmt::format(" {}", name_of(p.math));
  if (p.align != packed_align(p)) text += fmt::format(" align {}", p.align);
  return text;
}

}  // namespace tilefit
