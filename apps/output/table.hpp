// Tables and sentences that fit a terminal.
#pragma once

#include <string>
#include <vector>

namespace tilefit {

constexpr size_t page_width = 100;

// Rows stand in groups, each under a title. Text wraps within its column. Where that is not enough, the columns are
// dealt out to several tables, which all repeat the first.
class Table {
 public:
  // A heading that starts with '>' aligns its column to the right.
  explicit Table(std::vector<std::string> headings);
  // Rows that follow each other with one title are a group.
  void add(const std::string& title, std::vector<std::string> cells);
  bool empty() const { return groups_.empty(); }
  std::string text() const;
  void print() const;

 private:
  using Row = std::vector<std::string>;
  struct Group {
    std::string title;
    std::vector<Row> rows;
  };

  std::string text_of(const std::vector<Row>& rows) const;

  std::vector<bool> right_;
  Row headings_;
  std::vector<Group> groups_;
};

// Broken at spaces, or within a word that is too long.
std::vector<std::string> wrapped(std::string_view text, size_t width);

void print_paragraph(std::string_view text);
// Indented, with the text in a column beside its label.
void print_field(std::string_view label, std::string_view text);

}  // namespace tilefit
