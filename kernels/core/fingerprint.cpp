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
    {"fc784f5a55d47f7e3435560529e7d56d", {"bc9ad1ceac84f9cf4c0783ae0fb29f7c", "e0e60f59b23e4c6e8ccc38d44c71991c"}},
    // gemm_packed
    {"4863a16cb04e65975e8cd21bc794367f", {"272dbdbc5fae0176f8085a073acc1214", "012c86b447ef4b994120d98e50b0a403"}},
    // gemm_direct
    {"b801637e18e700fd89b545c4d80be1f4", {"ac9d5f771f1e0684e8833aaffe03549b", "ced824715fbcb649169f6891e76daa3c"}},
    // gemm_wgmma
    {"d3cae75fb1fa40216a2f232b82eaf720", {"420d1b6ad681c57aeb7477820b398a49", "c9b600fd82dff92efb47039a2447b6fe"}},
    // gemm_mma
    {"b90c566cc6d3704de67d3cc520208cc2", {"98591ad12a7e1b634c95228f119bbb66", "a9d7ab2c225eb38987a7c21a3324c8ac"}},
    // gemm_tiled
    {"d9f66a722028809fc37adb58bb945054", {"45723c0fbedfdb144ec2fe1c94e5a0d4", "16f2254c00c9e24a3a8d03aaad29b7ab"}},
    // gemm_plain
    {"79854b3c9d95de5fa67917384e395f16", {"658283e7a0bb3fe2cd5585eed02b8bc6", "37c8f2b09505f11fcb52ab39399b5a57"}},
    // cholesky_strips
    {"4573b0e824883319c2d3a4cb4e2289c1", {"658b84e4311946414f04552ae3edc6dd", "15b2b440435fd9125275e0fdfc72cd87"}},
    // cholesky_team
    {"08c6015061b229711fbedae8819f0e2e", {"566b395df0180dc3c8cf8b75ee26579a", "a209f5a946d9fd70e128f94719e420b8"}},
    // cholesky_tiles and cholesky_panels
    {"f42a5b3259fe00fdcbf0c1f8cece08ff", {"c1053c4d2b68dc98e5f61f2c64f2cbf2", "ab0e3cefecac83ee10f88ea5e6ec502f"}},
    // cholesky_blocked
    {"9d2951cea61215d02bb3fc4303e9e2fd", {"433ed37092ab3c09fa8b7130319d3ad6", "1d39cc883cccac70ab3231ea3f457a53"}},
    // trsm_blocked
    {"152e04bc9f7358b363428643632441e1", {"7fd64f8dc6f84f3088989c4040957f30", "b08941023d70d373770f8b48f51adde8"}},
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
