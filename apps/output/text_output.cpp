#include "apps/output/text_output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace tilefit {

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_.push_back(heading.starts_with('>'));
    if (right_.back()) heading.erase(0, 1);
  }
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(right_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

void Table::print() const {
  std::vector<size_t> widths(right_.size());
  for (const std::vector<std::string>& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += right_[i] ? fmt::format("{:>{}}  ", row[i], widths[i]) : fmt::format("{:<{}}  ", row[i], widths[i]);
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string format_rate(double value) { return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 10 ? 1 : 2); }

std::string format_seconds(double seconds) {
  if (seconds < 1e-3) return format_rate(seconds * 1e6) + " us";
  return seconds < 1 ? format_rate(seconds * 1e3) + " ms" : format_rate(seconds) + " s";
}

std::string label_of(const db::DeviceRow& device) { return fmt::format("{} ({})", device.name, device.backend); }

void tell(const std::string& text) { std::fputs((printable(text) + '\n').c_str(), stderr); }

void warn(const std::string& text) { tell("tilefit: " + text); }

std::string library_remark(const db::LibraryRow& library) {
  return library ? fmt::format(" ({} is faster: {})", library.name, format_seconds(library.seconds)) : "";
}

}  // namespace tilefit
