#include "apps/output/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace tilefit {
namespace {

constexpr size_t gap = 2;
// Text is not wrapped to less than this, nor a heading over numbers.
constexpr size_t narrowest_text = 28;
constexpr size_t narrowest_heading = 14;

struct Column {
  size_t index;
  bool is_right;
  size_t width;
  size_t least_width;
};

size_t total_of(const std::vector<Column>& columns, size_t Column::*width) {
  size_t total = 0;
  for (const Column& column : columns) total += column.*width + gap;
  return total - gap;
}

void shrink_to_page(std::vector<Column>& columns) {
  const auto width_to_give = [](const Column& column) { return column.width > column.least_width ? column.width : 0; };
  while (total_of(columns, &Column::width) > page_width) --std::ranges::max_element(columns, {}, width_to_give)->width;
}

std::string lines_of(const std::vector<std::string>& row, const std::vector<Column>& columns) {
  std::vector<std::vector<std::string>> cells;
  size_t height = 0;
  for (const Column& column : columns)
    height = std::max(height, cells.emplace_back(wrapped(row[column.index], column.width)).size());
  std::string text;
  for (size_t level = 0; level < height; ++level) {
    std::string line;
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::string part = level < cells[i].size() ? cells[i][level] : "";
      line += columns[i].is_right ? fmt::format("{:>{}}  ", part, columns[i].width)
                                  : fmt::format("{:<{}}  ", part, columns[i].width);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string paragraph_of(std::string_view text) {
  std::string lines;
  for (const std::string& line : wrapped(printable(text), page_width)) lines += line + '\n';
  return lines;
}

}  // namespace

std::vector<std::string> wrapped(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  while (text.size() > width) {
    size_t end = text.substr(0, width + 1).rfind(' ');
    if (end == std::string_view::npos) {
      end = width;
      while (end > 1 && (text[end] & 0xc0) == 0x80) --end;  // Not within a character of UTF-8.
    }
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end + (text[end] == ' ' ? 1 : 0));
  }
  lines.emplace_back(text);
  return lines;
}

void print_paragraph(std::string_view text) { fmt::print("{}", paragraph_of(text)); }

void print_field(std::string_view label, std::string_view text) {
  std::string start = fmt::format("  {:<9} ", printable(label.substr(0, narrowest_text)));
  for (const std::string& line : wrapped(printable(text), page_width - std::min(start.size(), page_width / 2))) {
    fmt::print("{}{}\n", start, line);
    start.assign(start.size(), ' ');
  }
}

Table::Table(std::vector<std::string> headings) : headings_(std::move(headings)) {
  for (std::string& heading : headings_) {
    right_.push_back(heading.starts_with('>'));
    heading = printable(heading.substr(right_.back() ? 1 : 0));
  }
}

void Table::add(const std::string& title, std::vector<std::string> cells) {
  cells.resize(right_.size());
  for (std::string& cell : cells) cell = printable(cell);
  if (groups_.empty() || groups_.back().title != title) groups_.push_back({title});
  groups_.back().rows.push_back(std::move(cells));
}

std::string Table::text_of(const std::vector<Row>& rows) const {
  std::vector<std::vector<Column>> panels(1);
  for (size_t i = 0; i < headings_.size(); ++i) {
    size_t widest = 0;
    for (const Row& row : rows) widest = std::max(widest, row[i].size());
    const size_t width = std::max(widest, headings_[i].size());
    const size_t least = right_[i] ? std::clamp(widest, narrowest_heading, narrowest_text) : narrowest_text;
    const Column column{i, right_[i], width, std::min(width, least)};
    if (i > 1 && total_of(panels.back(), &Column::least_width) + gap + column.least_width > page_width)
      panels.push_back({panels.front().front()});
    panels.back().push_back(column);
  }
  std::string text;
  for (std::vector<Column>& columns : panels) {
    shrink_to_page(columns);
    text += (text.empty() ? "" : "\n") + lines_of(headings_, columns);
    for (const Row& row : rows) text += lines_of(row, columns);
  }
  return text;
}

std::string Table::text() const {
  std::string text;
  for (const auto& [title, rows] : groups_) {
    if (!text.empty()) text += '\n';
    text += paragraph_of(title) + text_of(rows);
  }
  return text;
}

void Table::print() const { fmt::print("{}", text()); }

}  // namespace tilefit
