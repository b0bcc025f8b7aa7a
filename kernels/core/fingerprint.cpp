#include "kernels/core/fingerprint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace tilefit {
namespace {

struct Equivalence {
  std::string_view released;
  std::array<std::string_view, dialects.size()> fingerprints;
};

// Today's sources that compile to the code of a released one or time the same, except where that was wrong. They keep
// its hash, so that users' winners stay fresh and their quarantines still match. Any other edit falls off this table.
constexpr auto equivalences = std::to_array<Equivalence>({
    {"", {"", ""}},
});

bool is_in_word(char c) { return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

// Whether the two would mean something else without white space between them: `int x`, `- -x`, `#define NAME (x)`.
bool must_stay_apart(char last, char next, bool is_in_directive) {
  if (is_in_word(last)) return is_in_word(next) || (is_in_directive && next == '(');
  return last == next && (last == '+' || last == '-' || last == '&');
}

size_t length_of_literal(std::string_view rest) {
  size_t end = 1;
  while (end < rest.size() && rest[end] != rest.front()) end += rest[end] == '\\' ? 2 : 1;
  return end + 1;
}

// A comment, a line's continuation or a white character; 0 for anything else.
size_t length_of_gap(std::string_view rest) {
  if (rest.starts_with("//")) return std::min(rest.find('\n'), rest.size());
  if (rest.starts_with("/*")) return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
  if (rest.starts_with("\\\n")) return 2;
  return rest.front() == ' ' || rest.front() == '\t' || rest.front() == '\n' ? 1 : 0;
}

}  // namespace

std::string essence_of(std::string_view source) {
  std::string essence;
  bool is_in_directive = false;
  bool follows_gap = false;
  while (!source.empty()) {
    const char next = source.front();
    if (const size_t gap = length_of_gap(source); gap > 0) {
      if (next == '\n' && std::exchange(is_in_directive, false)) essence += '\n';
      follows_gap = !essence.empty();
      source.remove_prefix(gap);
      continue;
    }
    if (std::exchange(follows_gap, false) && must_stay_apart(essence.back(), next, is_in_directive)) essence += ' ';
    is_in_directive = is_in_directive || next == '#';
    const std::string_view token = source.substr(0, next == '"' || next == '\'' ? length_of_literal(source) : 1);
    essence += token;
    source.remove_prefix(token.size());
  }
  return essence;
}

std::string fingerprint_of(int revision, const Dialect& dialect, const std::vector<std::string_view>& files) {
  std::string text = fmt::format("{} {} {} {} {}\n{}", revision, dialect.usual_options, dialect.rounding_option,
                                 dialect.spill_report_option, dialect.register_cap_option, essence_of(dialect.prelude));
  for (const std::string_view file : files) text += essence_of(file);
  return hash_of(text);
}

std::string_view SourceHashes::for_backend(std::string_view backend) const {
  const size_t index = std::ranges::find(dialects, backend, &Dialect::backend) - dialects.begin();
  if (index == dialects.size()) return "";
  std::call_once(is_known_[index], [&] {
    hashes_[index] = fingerprint_of(revision_, *dialects[index], files_);
    for (const auto& [released, fingerprints] : equivalences) {
      if (fingerprints[index] == hashes_[index]) hashes_[index] = released;
    }
  });
  return hashes_[index];
}

}  // namespace tilefit
