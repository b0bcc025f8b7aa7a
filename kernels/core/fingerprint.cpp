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
    // gemm_by_reals
    {"fc784f5a55d47f7e3435560529e7d56d", {"77de2824c3b24820fc1bf0d8d93c8109", "9fc9e5001ea5cb942bd4c64311ec405a"}},
    // gemm_packed
    {"4863a16cb04e65975e8cd21bc794367f", {"b5ef6d1b77bd64f7535e3950eee08515", "975845ceeec60a34f745f35786e93bcc"}},
    // gemm_direct
    {"b801637e18e700fd89b545c4d80be1f4", {"163c148f957930f2fd96ef14ad428359", "63d7a4abab31e68d2ea9bfca1b32557b"}},
    // gemm_wgmma
    {"d3cae75fb1fa40216a2f232b82eaf720", {"74bf968832b591e5e6817f9536541f5d", "a3f2db3e3a366e92f66bf6dbcdc25f62"}},
    // gemm_mma
    {"b90c566cc6d3704de67d3cc520208cc2", {"3b0e695a8e98fad1322b96cd30c5e13e", "841166c08449f04c2e24f827b09afda1"}},
    // gemm_tiled
    {"d9f66a722028809fc37adb58bb945054", {"a9b503d09d4f9ea2bd80536c28466f57", "214de3b8d833d85911cdb35a7f96b2a5"}},
    // gemm_plain
    {"79854b3c9d95de5fa67917384e395f16", {"bf918393531e533369a3549ff63352d9", "5328b76ef998c8fcb0cce237fc969f69"}},
    // cholesky_strips
    {"4573b0e824883319c2d3a4cb4e2289c1", {"62efaca1d2ecdb135422ee225713e28f", "cb4c51c19a6aaa1c00001cd33e822ebd"}},
    // cholesky_team
    {"08c6015061b229711fbedae8819f0e2e", {"5ac0d9a4bf4f3c914dc052b519e7f708", "bdabf896a35b49396fc821adb3105ddb"}},
    // cholesky_tiles and cholesky_panels
    {"f42a5b3259fe00fdcbf0c1f8cece08ff", {"a54960445b1312891305d921356c8360", "78e07d21908038301f7dc52054aff939"}},
    // cholesky_blocked
    {"9d2951cea61215d02bb3fc4303e9e2fd", {"00e13ae82b3c0caa3c29489f611745db", "79212c41af4ca42cbf2ea109fab42307"}},
    // trsm_blocked
    {"152e04bc9f7358b363428643632441e1", {"b5fff80abe8212f8af7c765155fe5ee7", "8f5eda5119bce1b730310876e41c7d75"}},
    // logdet_plain
    {"df188446dede17c97e14a8332ca72581", {"2b15c6f37bc675d1cecfe5b68b42bc5a", "a0d33e650d4a237a59150c1ef895e709"}},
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
