#include "matrix_market.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace {

// A larger dense matrix would take over 32 GiB.
constexpr std::int64_t largest_order = 65536;

class Lines {
 public:
  Lines(std::istream& file, std::string name) : file_(file), name_(std::move(name)) {}

  void require(bool condition, const std::string& cause) const {
    if (!condition) throw std::runtime_error(name_ + ":" + std::to_string(number_) + ": " + cause);
  }

  // In lower case, without a byte-order mark, and with Fortran's exponent letter as C has it.
  bool next() {
    ++number_;
    if (!std::getline(file_, line_)) return false;
    if (line_.rfind("\xef\xbb\xbf", 0) == 0) line_.erase(0, 3);
    for (char& c : line_) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (number_ > 1) std::replace(line_.begin(), line_.end(), 'd', 'e');
    return true;
  }

  bool next_with_data() {
    while (next()) {
      const size_t first = line_.find_first_not_of(" \t\r");
      if (first != std::string::npos && line_[first] != '%') return true;
    }
    return false;
  }

  // Whether the line holds exactly these values.
  template <class... Values>
  bool holds(Values&... values) const {
    std::istringstream words(line_);
    std::string rest;
    return (words >> ... >> values) && !(words >> rest);
  }

  template <class... Values>
  void read(const std::string& what, Values&... values) {
    require(next_with_data(), "the file ends where " + what + " should be");
    require(holds(values...), "expected " + what);
  }

 private:
  std::istream& file_;
  std::string name_;
  std::string line_;
  int number_ = 0;
};

void read_coordinates(Lines& lines, std::int64_t entries, bool symmetric, DenseMatrix& a) {
  for (std::int64_t entry = 0; entry < entries; ++entry) {
    std::int64_t i = 0;
    std::int64_t j = 0;
    double value = 0;
    lines.read("a row, a column and a value", i, j, value);
    lines.require(std::min(i, j) >= 1 && std::max(i, j) <= a.n, "the entry lies outside the matrix");
    lines.require(a(i - 1, j - 1) == 0, "the entry, or its mirror image, was given before");
    a(i - 1, j - 1) = value;
    if (symmetric) a(j - 1, i - 1) = value;
  }
}

void read_array(Lines& lines, bool symmetric, DenseMatrix& a) {
  for (std::int64_t j = 0; j < a.n; ++j) {
    for (std::int64_t i = symmetric ? j : 0; i < a.n; ++i) {
      lines.read("a value", a(i, j));
      if (symmetric) a(j, i) = a(i, j);
    }
  }
}

}  // namespace

DenseMatrix read_matrix_market(std::istream& file, const std::string& name) {
  Lines lines(file, name);
  std::string mark;
  std::string object;
  std::string format;
  std::string field;
  std::string symmetry;
  lines.require(lines.next() && lines.holds(mark, object, format, field, symmetry) && mark == "%%matrixmarket" &&
                    object == "matrix",
                "expected a line such as '%%MatrixMarket matrix coordinate real symmetric'");
  lines.require(format == "coordinate" || format == "array", "the format is neither coordinate nor array");
  lines.require(field == "real" || field == "double" || field == "integer", "the values are neither real nor integer");
  lines.require(symmetry == "symmetric" || symmetry == "general", "the matrix is neither symmetric nor general");

  DenseMatrix a;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  format == "array" ? lines.read("rows and columns", a.n, columns)
                    : lines.read("rows, columns and entries", a.n, columns, entries);
  lines.require(a.n == columns, "the matrix is not square");
  lines.require(a.n >= 1 && a.n <= largest_order, "the order must be from 1 to " + std::to_string(largest_order));
  a.values.resize(a.n * a.n);
  format == "array" ? read_array(lines, symmetry == "symmetric", a)
                    : read_coordinates(lines, entries, symmetry == "symmetric", a);
  lines.require(!lines.next_with_data(), "there are more entries than the size line says");

  for (std::int64_t j = 0; j < a.n; ++j) {
    for (std::int64_t i = j + 1; i < a.n; ++i) {
      if (std::abs(a(i, j) - a(j, i)) <= 1e-12 * std::abs(a(i, j))) continue;
      throw std::runtime_error(name + ": the matrix is not symmetric in row " + std::to_string(i + 1) + ", column " +
                               std::to_string(j + 1));
    }
  }
  return a;
}
