#include "kernels/problem.hpp"

#include <span>

#include "device/error.hpp"
#include "device/text.hpp"
#include "kernels/layout.hpp"

namespace tilefit {
namespace {

template <class Enum>
struct Names;

template <>
struct Names<Op> {
  static constexpr std::string_view what = "operation";
  static constexpr auto values = std::to_array<std::string_view>({"gemm", "potrf"});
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

template <class Enum>
std::string_view look_up(Enum value) {
  return Names<Enum>::values.at(static_cast<size_t>(value));
}

}  // namespace

size_t ProblemHash::operator()(const Problem& p) const {
  size_t hash = 0;
  const auto mix = [&hash](auto... fields) { ((hash = hash * 1000003U + static_cast<size_t>(fields)), ...); };
  mix(p.op, p.type, p.math, p.m, p.n, p.k, p.batch, p.transa, p.transb, p.uplo, p.align);
  return hash;
}

std::string_view name_of(Op op) { return look_up(op); }
std::string_view name_of(Type type) { return look_up(type); }
std::string_view name_of(Math math) { return look_up(math); }
std::string_view name_of(Trans trans) { return look_up(trans); }
std::string_view name_of(Uplo uplo) { return look_up(uplo); }

template <class Enum>
Enum parse_name(std::string_view text) {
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

std::string attributes_of(const Problem& problem) {
  std::string text;
  if (problem.op == Op::gemm)
    text = fmt::format("transa={} transb={} ", name_of(problem.transa), name_of(problem.transb));
  if (problem.uplo != Uplo::full) text += fmt::format("uplo={} ", name_of(problem.uplo));
  return text + fmt::format("align={}", problem.align);
}

void set_attributes(Problem& problem, std::string_view text) {
  for (const std::string_view attribute : split(text, ' ')) {
    const std::vector<std::string_view> parts = split(attribute, '=');
    require(parts.size() == 2, "'{}' is not an attribute", printable(attribute));
    if (parts[0] == "transa") {
      problem.transa = parse_name<Trans>(parts[1]);
    } else if (parts[0] == "transb") {
      problem.transb = parse_name<Trans>(parts[1]);
    } else if (parts[0] == "uplo") {
      problem.uplo = parse_name<Uplo>(parts[1]);
    } else {
      require(parts[0] == "align", "unknown attribute '{}'", printable(parts[0]));
      problem.align = parse_align(parts[1], problem.type);
    }
  }
}

std::string describe(const Problem& p) {
  std::string text = fmt::format("{} {} ", name_of(p.op), name_of(p.type));
  text += p.op == Op::gemm ? fmt::format("{}x{}x{} {}{}", p.m, p.n, p.k, name_of(p.transa), name_of(p.transb))
                           : fmt::format("{}", p.n);
  if (p.uplo != Uplo::full) text += fmt::format(" {}", name_of(p.uplo));
  if (p.batch != 1) text += fmt::format(" batch {}", p.batch);
  if (p.math != Math::native) text += fmt::format(" {}", name_of(p.math));
  if (p.align != packed_align(p)) text += fmt::format(" align {}", p.align);
  return text;
}

}  // namespace tilefit
