// HTML or SVG in which text can only be text: tags come from literals in our source, and all else is escaped.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <string>
#include <string_view>

namespace tilefit::report {

class Markup {
 public:
  Markup() = default;

  // Fills each {} of the pattern. Real numbers are coordinates, and get one decimal.
  template <class... Values>
  explicit Markup(const char* pattern, const Values&... values)
      : source_(fmt::format(fmt::runtime(pattern), piece(values)...)) {}

  // For a style sheet that is compiled in.
  static Markup style(std::string_view sheet);

  Markup& operator+=(const Markup& more) {
    source_ += more.source_;
    return *this;
  }

  bool empty() const { return source_.empty(); }
  const std::string& source() const { return source_; }

 private:
  static std::string piece(std::string_view text);
  static std::string piece(const Markup& markup) { return markup.source_; }
  static std::string piece(double number) { return fmt::format("{:.1f}", number); }
  static std::string piece(std::integral auto number) { return std::to_string(number); }

  std::string source_;
};

}  // namespace tilefit::report
