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

// Today's sources that run a released one's configs no slower, and right where those were. They keep its hash, so that
// users' winners stay fresh and their quarantines still match. Any other edit falls off this table.
constexpr auto equivalences = std::to_array<Equivalence>({
    // gemm_by_reals
    {"fc784f5a55d47f7e3435560529e7d56d", {"7a3bd40432b0053d2d9126def01fb397", "339548e5af1f5e1850c61a977075c932"}},
    // gemm_packed
    {"4863a16cb04e65975e8cd21bc794367f", {"0aaf388347e25d657feafb134655bd0a", "1feeb63fd6f4356bb448bd1b03253b27"}},
    // gemm_direct
    {"b801637e18e700fd89b545c4d80be1f4", {"663e36fbde54ceab5b239d448d190c31", "6755bbb9938c2332789f138cd405f987"}},
    // gemm_wgmma
    {"d3cae75fb1fa40216a2f232b82eaf720", {"644851a9095d230aebd9dc7b2831fb31", "d8288a490221f1360e27369ab207f7d9"}},
    // gemm_mma
    {"b90c566cc6d3704de67d3cc520208cc2", {"034a1d34034152ec2ed07c1c52b0cb45", "1c68ec6bb07a7885b121eacf8def8143"}},
    // gemm_tiled
    {"d9f66a722028809fc37adb58bb945054", {"46188110d76e04fd7ae36329267be772", "8be63dae2cc99cca0656f2f85d0ce422"}},
    // gemm_plain
    {"79854b3c9d95de5fa67917384e395f16", {"0c7cc87b0afa465e802b5752cf04afed", "6b1917906b0aa1a8fd2a556d73affc0d"}},
    // cholesky_strips
    {"4573b0e824883319c2d3a4cb4e2289c1", {"658b84e4311946414f04552ae3edc6dd", "15b2b440435fd9125275e0fdfc72cd87"}},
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
