#include "apps/input/workload.hpp"

#include <algorithm>

#include "apps/input/foreign_names.hpp"
#include "apps/input/input_file.hpp"
#include "apps/input/logs/logs.hpp"
#include "apps/input/plain_text.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit {
namespace {

// Of an unknown column, so many values are looked at.
constexpr size_t values_looked_at = 20;
constexpr size_t most_notes = 10;

// The column that its values may belong to; empty if there is none.
std::string_view column_like_values(const CsvTable& table, size_t column) {
  std::vector<std::string> values;
  for (size_t i = 0; i < std::min(table.rows.size(), values_looked_at); ++i) {
    if (!table.rows[i].cells[column].empty()) values.push_back(lower_case(table.rows[i].cells[column]));
  }
  const auto all = [&](auto holds) { return !values.empty() && std::ranges::all_of(values, holds); };
  if (all([](const std::string& value) { return value.size() > 1 && type_named(value); })) return "type";
  if (all([](const std::string& value) {
        return value.size() <= 2 && value.find_first_not_of("nt") == std::string::npos;
      }))
    return "transa or transb";
  if (all([](const std::string& value) { return value == "true" || value == "false"; }))
    return "transa, transb or bias";
  if (all([](const std::string& value) { return value == "gelu" || value == "relu" || value == "silu"; }))
    return "activation";
  if (all([](const std::string& value) { return value.starts_with("row") || value.starts_with("col"); }))
    return "layout";
  return "";
}

// A column with our own name goes before one with another tool's name for it.
std::map<std::string, size_t> columns_to_read(const CsvTable& table, std::vector<std::string>& notes) {
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!is_known_column(table.columns[i])) continue;
    require(places.emplace(table.columns[i], i).second, "{}: two columns are named '{}'", table.name, table.columns[i]);
  }
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& theirs = table.columns[i];
    if (is_known_column(theirs)) continue;
    const std::string ours = our_column(theirs);
    std::string note;
    if (is_known_column(ours)) {
      const auto [place, is_new] = places.emplace(ours, i);
      if (!is_new) note = fmt::format("is left out, as '{}' gives {}", printable(table.columns[place->second]), ours);
    } else {
      std::string_view like = theirs == "b" ? "batch" : column_like(theirs);
      if (like.empty()) like = column_like_values(table, i);
      if (!like.empty()) note = fmt::format("is not read; if it means {}, give it that name", like);
    }
    if (!note.empty() && notes.size() < most_notes)
      notes.push_back(fmt::format("{}: the column '{}' {}", table.name, printable(theirs), note));
  }
  return places;
}

WorkloadFile read_table(const CsvTable& table) {
  WorkloadFile file;
  const std::map<std::string, size_t> places = columns_to_read(table, file.notes);
  Cells cells;
  for (const CsvRow& row : table.rows) {
    for (const auto& [name, place] : places) cells[name] = row.cells[place];
    try {
      file.workload.push_back(problem_in(cells));
    } catch (const Error& error) {
      fail(Fault::invalid_argument, "{}:{}: {}", table.name, row.line, error.what());
    }
  }
  require(!file.workload.empty(), "{} has a header, and no problems", table.name);
  file.workload = merged(file.workload);
  file.counts_calls = places.contains("calls");
  return file;
}

}  // namespace

Workload workload_of(const CsvTable& table) { return read_table(table).workload; }

// A table may name a tool in a cell, so what reads as a table is one.
WorkloadFile parse_workload(std::string_view bytes, const std::string& name) {
  try {
    return read_table(parse_csv(bytes, name, "n"));
  } catch (const Error&) {
    std::optional<logs::Calls> calls = logs::calls_in(plain_text(bytes, name), name);
    if (!calls) throw;
    const bool counts_calls =
        std::ranges::any_of(calls->workload, [](const WeightedProblem& row) { return row.calls > 1; });
    return {std::move(calls->workload), counts_calls, std::move(calls->notes)};
  }
}

WorkloadFile read_workload_file(const Path& path) { return parse_workload(read_input(path), printable(path.string())); }

}  // namespace tilefit
