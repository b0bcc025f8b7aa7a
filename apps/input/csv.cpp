#include "apps/input/csv.hpp"

#include <algorithm>

#include "apps/input/input_file.hpp"
#include "apps/input/plain_text.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit {
namespace {

// A spreadsheet may write all of its 16,384 columns.
constexpr size_t most_columns = 20'000;
constexpr size_t most_cells = 16'000'000;

// From after its #. It is a cell that went wrong, and no comment.
bool is_spreadsheet_error(std::string_view text) {
  return std::ranges::any_of(split("N/A DIV/0! VALUE! REF! NAME? NUM! NULL! SPILL!", ' '),
                             [&](std::string_view error) { return text.starts_with(error); });
}

class Scanner {
 public:
  Scanner(const std::string& name, std::string_view text, char separator, int line)
      : name_(name), rest_(text), separator_(separator), line_(line) {}

  bool at_end() const { return rest_.empty(); }
  bool in_open_quote() const { return quoted_; }

  // A # starts a comment at the start of a row, and after a space in or beyond the last of `columns`.
  CsvRow row(size_t columns) {
    CsvRow row{line_, {""}};
    while (!rest_.empty()) {
      const char c = take();
      std::string& cell = row.cells.back();
      if (quoted_) {
        quoted_ = c != '"' || rest_.starts_with('"');
        if (quoted_) cell += c == '"' ? take() : c;
      } else if (c == '\n') {
        break;
      } else if (c == separator_) {
        require(row.cells.size() < most_columns, "{}:{}: the row has more than {} cells", name_, row.line,
                most_columns);
        row.cells.emplace_back();
      } else if (c == '"' && is_blank(cell)) {
        quoted_ = true;
      } else if (c == '#' && !is_spreadsheet_error(rest_) && starts_comment(row.cells, columns)) {
        rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      } else {
        cell += c;
      }
    }
    for (std::string& cell : row.cells) cell = std::string(trim(cell));
    // A comment that a spreadsheet has put in quotes.
    if (row.cells.front().starts_with('#') && !is_spreadsheet_error(row.cells.front().substr(1))) row.cells.clear();
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    return row;
  }

 private:
  // From the end, where a cell that grows has its answer at once.
  static bool is_blank(const std::string& cell) { return cell.find_last_not_of(" \t\n") == std::string::npos; }

  static bool starts_comment(const std::vector<std::string>& cells, size_t columns) {
    const std::string& cell = cells.back();
    if (cells.size() == 1 && is_blank(cell)) return true;
    return cells.size() >= columns && (cell.empty() || cell.back() == ' ');
  }

  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    if (c == '\n') ++line_;
    return c;
  }

  const std::string& name_;
  std::string_view rest_;
  char separator_;
  int line_;
  bool quoted_ = false;
};

std::vector<std::string> in_lower_case(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = lower_case(cell);
  return cells;
}

void read_rows(CsvTable& table, Scanner scanner) {
  while (!scanner.at_end()) {
    CsvRow row = scanner.row(table.columns.size());
    require(!scanner.in_open_quote(), "{}:{}: a quote is never closed", table.name, row.line);
    if (row.cells.empty() || in_lower_case(row.cells) == table.columns) continue;
    require(row.cells.size() <= table.columns.size(),
            "{}:{}: the row has {} cells, and the header {}; write numbers without thousands separators", table.name,
            row.line, row.cells.size(), table.columns.size());
    require((table.rows.size() + 1) * table.columns.size() <= most_cells, "{} has more than {} cells; divide it",
            table.name, most_cells);
    row.cells.resize(table.columns.size());
    table.rows.push_back(std::move(row));
  }
}

}  // namespace

std::optional<size_t> CsvTable::column(std::string_view wanted) const {
  require(std::ranges::count(columns, wanted) <= 1, "{}: two columns are named '{}'", name, printable(wanted));
  const auto found = std::ranges::find(columns, wanted);
  return found != columns.end() ? std::optional<size_t>(found - columns.begin()) : std::nullopt;
}

CsvTable parse_csv(std::string_view bytes, const std::string& name, std::string_view key) {
  const std::string text = plain_text(bytes, name);
  size_t next = 0;
  int number = 0;
  while (next < text.size()) {
    const std::string_view line = std::string_view(text).substr(next, text.find('\n', next) - next);
    next = std::min(next + line.size() + 1, text.size());
    ++number;
    CsvTable table{name};
    char separator = 0;
    for (const char candidate : {',', ';', '\t'}) {
      std::vector<std::string> cells = in_lower_case(Scanner(name, line, candidate, number).row(SIZE_MAX).cells);
      if (std::ranges::count(cells, key) > 0 && cells.size() > table.columns.size()) {
        table.columns = std::move(cells);
        separator = candidate;
      }
    }
    if (separator == 0) continue;
    read_rows(table, {name, std::string_view(text).substr(next), separator, number + 1});
    return table;
  }
  fail(Fault::invalid_argument, "{}: no header line has a column '{}'", name, key);
}

CsvTable read_csv(const Path& path, std::string_view key) {
  return parse_csv(read_input(path), printable(path.string()), key);
}

std::optional<std::int64_t> parse_count(std::string_view cell) {
  for (const std::string_view zeros : {".0", ",0", ".00", ",00"}) {
    if (cell.ends_with(zeros)) return parse_integer(cell.substr(0, cell.size() - zeros.size()));
  }
  return parse_integer(cell);
}

}  // namespace tilefit
