#include "apps/output/text_output.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace tilefit {

std::string format_rate(double value) { return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 10 ? 1 : 2); }

std::string format_seconds(double seconds) {
  if (seconds < 1e-3) return format_rate(seconds * 1e6) + " us";
  return seconds < 1 ? format_rate(seconds * 1e3) + " ms" : format_rate(seconds) + " s";
}

std::string format_gain(double other_seconds, double seconds) {
  return other_seconds == seconds ? "same" : format_rate(other_seconds / seconds) + "x";
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{:.0f} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string title_of(const std::string& id, const std::string& name) { return id == name ? id : id + ", " + name; }

std::string label_of(const db::DeviceRow& device) { return fmt::format("{} ({})", device.name, device.backend); }

void tell(const std::string& text) { std::fputs((printable(text) + '\n').c_str(), stderr); }

void warn(const std::string& text) { tell("tilefit: " + text); }

std::string library_remark(const db::LibraryRow& library) {
  return library ? fmt::format(" ({} is faster: {})", library.name, format_seconds(library.seconds)) : "";
}

}  // namespace tilefit
