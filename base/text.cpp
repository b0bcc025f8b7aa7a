#include "base/text.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace tilefit {
namespace {

std::string shift_letters(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& c : result) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return result;
}

template <class Number>
std::optional<Number> parse(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

}  // namespace

std::string lower_case(std::string_view text) { return shift_letters(text, 'A', 'a'); }
std::string upper_case(std::string_view text) { return shift_letters(text, 'a', 'A'); }

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string listed(std::span<const std::string_view> words, std::string_view conjunction) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i)
    text += fmt::format("{}{}", i == 0 ? "" : i + 1 < words.size() ? ", " : fmt::format(" {} ", conjunction), words[i]);
  return text;
}

size_t index_of_name(std::span<const std::string_view> names, std::string_view meaning, std::string_view text) {
  if (const auto exact = std::ranges::find(names, text); exact != names.end() && !text.empty())
    return exact - names.begin();
  std::string known;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    if (lower_case(names[i]) == lower_case(trim(text))) return i;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", names[i]);
  }
  fail(Fault::invalid_argument, "unknown {} '{}'; use one of {}", meaning, printable(text), known);
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse<std::int64_t>(text); }
std::optional<double> parse_real(std::string_view text) { return parse<double>(text); }

std::string printable(std::string_view text) {
  std::string result;
  const auto starts_c1 = [&](size_t i) {
    return i + 1 < text.size() && text[i] == '\xc2' && (text[i + 1] & 0xe0) == 0x80;
  };
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f || starts_c1(i) || (i > 0 && starts_c1(i - 1))) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += c;
    }
  }
  return result;
}

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace tilefit
