// Text for people: results on standard output, warnings on standard error.
#pragma once

#include <string>

#include "apps/output/table.hpp"
#include "db/records.hpp"

namespace tilefit {

// "2.66 ms".
std::string format_seconds(double seconds);
// Three or more significant digits, and never an exponent.
std::string format_rate(double value);

// "1.25x" for the other's time over ours, or "same" for equal ones.
std::string format_gain(double other_seconds, double seconds);
// "1 row", "2 rows".
std::string counted(double count, std::string_view noun);

// "cuda:0, NVIDIA H200", over the rows of a table.
std::string title_of(const std::string& id, const std::string& name);
// "NVIDIA H200 (cuda)".
std::string label_of(const db::DeviceRow& device);

// Both write a line on standard error. Where that fails, there is nobody to tell.
void tell(const std::string& text);
void warn(const std::string& text);

// " (cublas is faster: 1.20 ms)"; empty if no library is.
std::string library_remark(const db::LibraryRow& library);

}  // namespace tilefit
