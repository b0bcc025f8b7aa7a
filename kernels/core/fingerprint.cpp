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
    {"fc784f5a55d47f7e3435560529e7d56d", {"68529fe311c8c4376edcd22166f432d4", "6f19d48ef96e9ef09a857bf2d3249c0d"}},
    // gemm_packed
    {"4863a16cb04e65975e8cd21bc794367f", {"b1966a55817fee922abe1260d8a0fdd6", "6d6cb8ad30b16d3ce84bf4e17a5f3311"}},
    // gemm_direct
    {"b801637e18e700fd89b545c4d80be1f4", {"a2ce6808c140074ddbd7ee0ac8e7e681", "0231a5b6a86e5a7f8cce150ca86a4ba4"}},
    // gemm_wgmma
    {"d3cae75fb1fa40216a2f232b82eaf720", {"bc2bbb5ed260b614c5466deda5ebec04", "31ac3c10b50ea348f2dd2e32e1a16d59"}},
    // gemm_mma
    {"b90c566cc6d3704de67d3cc520208cc2", {"ea21f07f8e690f826f867f820afdaadc", "4ae9e127d8169deee45688a8c3f791f1"}},
    // gemm_tiled
    {"d9f66a722028809fc37adb58bb945054", {"8eeaa16f54238c9ce24229ca6fe024ab", "cf510bbd4f97feaa078cbfeec6cc55a6"}},
    // gemm_plain
    {"79854b3c9d95de5fa67917384e395f16", {"ee0992257e3777d2e6efcc8c3c1a816b", "73db41f39fdf997b4e2e36bdd8778521"}},
    // cholesky_strips
    {"4573b0e824883319c2d3a4cb4e2289c1", {"88a905ff61f588a28f9caf24cadff37c", "6331f0c27a017e7515500a6adf3c960e"}},
    // cholesky_team
    {"08c6015061b229711fbedae8819f0e2e", {"24218b33ae8ece06fbd8747c62f5ed90", "cd4574739b177b2bc68b9839db00a891"}},
    // cholesky_tiles and cholesky_panels
    {"f42a5b3259fe00fdcbf0c1f8cece08ff", {"101de67b4c3d20a1a07a94458e53b854", "e71c784860cdba1a0814fa1f8a8c5d6c"}},
    // cholesky_blocked
    {"9d2951cea61215d02bb3fc4303e9e2fd", {"c055a572aa410101b9d56e32dfcc8668", "f996cf6c43d1a7effa7641164f054a47"}},
    // trsm_blocked
    {"152e04bc9f7358b363428643632441e1", {"9f6224c2d1b7f63e134e3abeb4d8ca7a", "1a974f63210d18973555f99f8956e037"}},
    // logdet_plain
    {"df188446dede17c97e14a8332ca72581", {"b493e4cad32f2f452588b431e6818dac", "fc95e228391de6e36716d2b2cf2ab71c"}},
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
