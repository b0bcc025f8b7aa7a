// Reads tables as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace tilefit {

struct CsvRow {
  int line = 0;
  std::vector<std::string> cells;  // Trimmed, and one for each column.
};

struct CsvTable {
  std::string name;                  // For messages.
  std::vector<std::string> columns;  // In lower case.
  std::vector<CsvRow> rows;

  // Throws if two columns have this name.
  std::optional<size_t> column(std::string_view wanted) const;
};

// The header is the first line with a cell named `key`; what stands above it is a title. Takes UTF-8 and UTF-16, any
// line ends, commas, semicolons or tabs, quotes, empty rows and # comments. Throws Fault::invalid_argument, with the
// name, the line and the cause.
CsvTable parse_csv(std::string_view bytes, const std::string& name, std::string_view key);
CsvTable read_csv(const Path& path, std::string_view key);

// A whole number, also as a spreadsheet formats it ("64.00"). Nothing for "4.096" or "4,096", which have two readings.
std::optional<std::int64_t> parse_count(std::string_view cell);

}  // namespace tilefit
