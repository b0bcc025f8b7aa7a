#include "apps/input/workload.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/core/element.hpp"
#include "kernels/core/layout.hpp"

namespace tilefit {
namespace {

class RowReader {
 public:
  RowReader(const CsvTable& table, const CsvRow& row) : table_(table), row_(row) {}

  std::string_view text(std::string_view name, std::string_view fallback = {}) const {
    const std::optional<size_t> column = table_.column(name);
    return column && !row_.cells[*column].empty() ? std::string_view(row_.cells[*column]) : fallback;
  }

  Size count(std::string_view name, std::string_view fallback = {}) const {
    const std::string_view cell = text(name, fallback);
    require(!cell.empty(), "{} is missing", name);
    const Size value = parse_count(cell).value_or(0);
    require(value >= 1, "{} is '{}'; write a whole number from 1, in plain digits", name, printable(cell));
    return value;
  }

 private:
  const CsvTable& table_;
  const CsvRow& row_;
};

WeightedProblem problem_in(const RowReader& row, const std::vector<const Attribute*>& attributes) {
  const Op op = parse_name<Op>(row.text("op", name_of(Problem{}.op)));
  Problem p = usual_problem(op, parse_name<Type>(row.text("type", "f32")));
  p.math = parse_name<Math>(row.text("math", "native"));
  require(p.math == Math::native || p.type == Type::f32, "math {} is for f32, not {}", name_of(p.math),
          name_of(p.type));
  p.n = row.count("n");
  p.batch = row.count("batch", "1");
  require(op->has_m || row.text("m", "0") == "0" || row.count("m") == p.n,
          "m and n differ, and {} takes square matrices", name_of(p.op));
  if (op->has_m) p.m = row.count("m");
  if (op->has_k) p.k = row.count("k");
  for (const Attribute* attribute : attributes) {
    const std::string_view text = row.text(attribute->name);
    const bool is_off = attribute->kind != Attribute::Kind::basic && (text == "0" || lower_case(text) == "false");
    if (text.empty() || is_off) continue;
    if (op->attribute(attribute->name) != nullptr) {
      attribute->parse_into(p, text);
    } else if (attribute->kind != Attribute::Kind::basic) {  // A file may fill those in for every row.
      Problem other{.type = p.type};
      attribute->parse_into(other, text);
      require(!attribute->is_named_in(other), "{} has no {} {}", name_of(op), attribute->name,
              attribute->text_in(other));
    }
  }
  require_sensible_sizes(p);
  p.align = row.text("align").empty() ? packed_align(p) : parse_align(std::to_string(row.count("align")), p.type);
  p.align = std::min(p.align, most_align(p));
  return {p, static_cast<double>(row.count("calls", "1"))};
}

}  // namespace

Workload workload_of(const CsvTable& table) {
  const std::vector<const Attribute*> attributes = all_attributes();
  Workload workload;
  for (const CsvRow& row : table.rows) {
    try {
      workload.push_back(problem_in({table, row}, attributes));
    } catch (const Error& error) {
      fail(Fault::invalid_argument, "{}:{}: {}", table.name, row.line, error.what());
    }
  }
  require(!workload.empty(), "{} has a header, and no problems", table.name);
  return merged(workload);
}

Workload read_workload(const Path& path) { return workload_of(read_csv(path, "n")); }

}  // namespace tilefit
