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

// Today's sources that run a released one's configs about as fast, and right where those were. They keep its hash, so
// that users' winners stay fresh and their quarantines still match. Any other edit falls off this table.
constexpr auto equivalences = std::to_array<Equivalence>({
    // gemm_by_reals
    {"fc784f5a55d47f7e3435560529e7d56d", {"a26d825336e9adee1169116701253a21", "e32a3984c440e3a2974760dccecff6cd"}},
    // gemm_packed
    {"4863a16cb04e65975e8cd21bc794367f", {"730cf27a90362624bcb917c9a4baa96d", "94136eb8e488e9e69b9594683e4a9777"}},
    // gemm_direct
    {"b801637e18e700fd89b545c4d80be1f4", {"f6f0dbab162cc5bc6bb53c218aa3c9fb", "79557905b18453529888cdc0a7a9b62a"}},
    // gemm_wgmma
    {"d3cae75fb1fa40216a2f232b82eaf720", {"38307afab9145d28bf458ddae41dafc2", "d303c219afd592df0ea5b41fbd24d9b9"}},
    // gemm_mma
    {"b90c566cc6d3704de67d3cc520208cc2", {"d5d31bde1d97f5861be16eab51ab1142", "aef76d6c36e69058a7a05dc70e5958c1"}},
    // gemm_tiled
    {"d9f66a722028809fc37adb58bb945054", {"1b90ffc2c3e7a4a6edc5ecb474e5d331", "af1a7183f4a45ae2a6bb872c32534b73"}},
    // gemm_plain
    {"79854b3c9d95de5fa67917384e395f16", {"001dc87790a3310d7e0607197f9bcb88", "b1edc3bd4ae1ce894e898899f31246d6"}},
    // cholesky_strips
    {"4573b0e824883319c2d3a4cb4e2289c1", {"d062cb5f57898c817d6a983c8de6684f", "75442483772ba4abc101520f64e2e758"}},
    // cholesky_team
    {"08c6015061b229711fbedae8819f0e2e", {"b846231c80fef45df1fc76d710dbb35a", "92e88221dad77654f8a47b687cb6d5b6"}},
    // cholesky_tiles and cholesky_panels
    {"f42a5b3259fe00fdcbf0c1f8cece08ff", {"f23b1b9e8e5d3d274f3aadccb7444323", "764767ffc2594c6922de44c9f2d3ead1"}},
    // cholesky_blocked
    {"9d2951cea61215d02bb3fc4303e9e2fd", {"b785ce7384a84bcc3bf8525ef7b4841c", "51c25b440902e6949dc1450f95645285"}},
    // trsm_blocked
    {"152e04bc9f7358b363428643632441e1", {"e644f1026b9c034d92a5fe27e49db4d2", "ec557921749aef4cdc1d6f87db65f9da"}},
    // logdet_plain
    {"df188446dede17c97e14a8332ca72581", {"71acd584f25bee655f7567316131a000", "14a3926cad3801f46eb12d946779d7af"}},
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
