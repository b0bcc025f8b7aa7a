// Text for people: results on standard output, warnings on standard error.
#pragma once

#include <string>
#include <vector>

#include "db/records.hpp"

namespace tilefit {

class Table {
 public:
  // A heading that starts with '>' aligns its column to the right.
  explicit Table(std::vector<std::string> headings);
  void add(std::vector<std::string> cells);
  void print() const;

 private:
  std::vector<bool> right_;
  std::vector<std::vector<std::string>> rows_;
};

// "2.66 ms".
std::string format_seconds(double seconds);
// Three or more significant digits, and never an exponent.
std::string format_rate(double value);

// "NVIDIA H200 (cuda)".
std::string label_of(const db::DeviceRow& device);

// Both write a line on standard error. Where that fails, there is nobody to tell.
void tell(const std::string& text);
void warn(const std::string& text);

// " (cublas is faster: 1.20 ms)"; empty if no library is.
std::string library_remark(const db::LibraryRow& library);

}  // namespace tilefit
