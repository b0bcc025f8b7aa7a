#include "apps/input/workload_row.hpp"

#include <algorithm>
#include <numeric>

#include "apps/input/csv.hpp"
#include "apps/input/foreign_names.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/core/element.hpp"
#include "kernels/core/layout.hpp"

namespace tilefit {
namespace {

// Beside the attributes.
constexpr auto plain_columns =
    std::to_array<std::string_view>({"op", "type", "b_type", "d_type", "math", "m", "n", "k", "batch", "trans",
                                     "layout", "align", "lda", "ldb", "ldc", "calls"});

class Row {
 public:
  explicit Row(const Cells& cells) : cells_(cells) {}

  std::string_view text(std::string_view name, std::string_view fallback = {}) const {
    const auto found = cells_.find(name);
    return found != cells_.end() && !found->second.empty() ? std::string_view(found->second) : fallback;
  }

  Size count(std::string_view name, std::string_view fallback = {}) const {
    const std::string_view cell = text(name, fallback);
    require(!cell.empty(), "{} is missing", name);
    const Size value = parse_count(cell).value_or(0);
    require(value >= 1, "{} is '{}'; write a whole number from 1, in plain digits", name, printable(cell));
    return value;
  }

 private:
  const Cells& cells_;
};

Type type_in(std::string_view text) {
  const std::optional<Type> type = type_named(text);
  return type ? *type : parse_name<Type>(text);
}

// Some tools call the two transposes a layout.
bool is_row_major(const Row& row) {
  const std::string layout = lower_case(row.text("layout", "col"));
  require(layout.starts_with("row") || layout.starts_with("col") || layout.size() == 2,
          "layout is '{}'; write row_major or column_major", printable(row.text("layout")));
  return layout.starts_with("row");
}

// In our own words. Empty for the default.
std::string attribute_text(const Row& row, const Attribute& attribute, const Problem& p) {
  const std::string_view text =
      row.text(attribute.name == "out_type" && !row.text("d_type").empty() ? "d_type" : attribute.name);
  if (attribute.name.starts_with("trans")) {
    const std::string_view both = row.text("trans", row.text("layout").size() == 2 ? row.text("layout") : "");
    if (!text.empty() || both.empty()) return text.empty() ? "" : our_transpose(text);
    const bool has_second = p.op->attribute("transb") != nullptr;
    require(both.size() == 2 || !has_second, "trans is '{}'; write two letters, such as NT", printable(both));
    return our_transpose(both.size() == 2 ? both.substr(attribute.name == "transa" ? 0 : 1, 1) : both);
  }
  if (text.empty() || (attribute.kind != Attribute::Kind::basic && (text == "0" || lower_case(text) == "false")))
    return "";
  // As in the tables of hipblaslt-bench and of PyTorch's layers, which both add to each row of a column-major C.
  if (attribute.name == "bias" && (text == "1" || lower_case(text) == "true"))
    return is_row_major(row) ? "column" : "row";
  if (attribute.name == "out_type" && type_named(text)) return std::string(name_of(type_in(text)));
  return std::string(text);
}

void set_attributes(Problem& p, const Row& row) {
  static const std::vector<const Attribute*> attributes = all_attributes();
  for (const Attribute* attribute : attributes) {
    const std::string text = attribute_text(row, *attribute, p);
    if (text.empty()) continue;
    if (p.op->attribute(attribute->name) != nullptr) {
      attribute->parse_into(p, text);
    } else if (attribute->kind != Attribute::Kind::basic) {  // A file may fill those in for every row.
      Problem other{.type = p.type};
      attribute->parse_into(other, text);
      require(!attribute->is_named_in(other), "{} has no {} {}", name_of(p.op), attribute->name,
              attribute->text_in(other));
    }
  }
}

// As the library does with a row-major call. Gives the slot that each operand came from.
BySlot<std::uint8_t> make_column_major(Problem& p, const Row& row) {
  Request request{p};
  if (!is_row_major(row)) return request.sources;
  if (p.uplo != Uplo::full) request.problem.uplo = p.uplo == Uplo::lower ? Uplo::upper : Uplo::lower;
  if (p.op->transpose != nullptr) p.op->transpose(request);
  p = request.problem;
  return request.sources;
}

int align_of(const Problem& p, const Row& row, const BySlot<std::uint8_t>& sources) {
  if (!row.text("align").empty())
    return std::min(most_align(p), parse_align(std::to_string(row.count("align")), p.type));
  const BySlot<OperandShape> shapes = p.op->shapes(p);
  Size align = most_align(p);
  for (const size_t i : {slot::a, slot::b, slot::c}) {
    const std::string column = fmt::format("ld{}", p.op->operands[sources[i]].name);
    const Size ld = row.text(column, "0") == "0" ? size_of(shapes[i].rows, p) : row.count(column);
    align = std::gcd(align, ld % max_align * element_bytes(p, i));
  }
  return static_cast<int>(align);
}

}  // namespace

bool is_known_column(std::string_view name) {
  return std::ranges::count(plain_columns, name) > 0 ||
         std::ranges::count(all_attributes(), name, &Attribute::name) > 0;
}

WeightedProblem problem_in(const Cells& cells) {
  const Row row(cells);
  const Op op = parse_name<Op>(row.text("op", name_of(Problem{}.op)));
  const std::string_view type = row.text("type", "f32");
  Problem p = usual_problem(op, type_in(type));
  require(type_in(row.text("b_type", type)) == p.type, "A is in {} and B in {}; both must have one type",
          name_of(p.type), printable(row.text("b_type")));
  p.math = parse_name<Math>(row.text("math", lower_case(type) == "tf32" ? "tf32" : "native"));
  require(p.math == Math::native || p.type == Type::f32, "math {} is for f32, not {}", name_of(p.math),
          name_of(p.type));
  p.n = row.count("n");
  p.batch = row.count("batch", "1");
  require(op->has_m || row.text("m", "0") == "0" || row.count("m") == p.n,
          "m and n differ, and {} takes square matrices", name_of(p.op));
  if (op->has_m) p.m = row.count("m");
  if (op->has_k) p.k = row.count("k");
  set_attributes(p, row);
  const BySlot<std::uint8_t> sources = make_column_major(p, row);
  require_sensible_sizes(p);
  p.align = align_of(p, row, sources);
  return {p, static_cast<double>(row.count("calls", "1"))};
}

}  // namespace tilefit
