#include "kernels/core/fingerprint.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace tilefit {
namespace {

struct Successor {
  std::string_view hash;
  std::string_view released;
};

// Sources that differ from a released one only where it was wrong or did not compile well, and time the same elsewhere.
// They keep its hash, so that users' winners do not become stale. Any further edit falls off this table.
constexpr auto successors = std::to_array<Successor>({
    {"958c9aba3b34f505e809be98756c83b6", "fc784f5a55d47f7e3435560529e7d56d"},  // gemm_by_reals
    {"83007d520488b4c3dce95ac512224f3c", "d3cae75fb1fa40216a2f232b82eaf720"},  // gemm_wgmma
    {"7a10e63fd027fc374d7b77e0eef26782", "79854b3c9d95de5fa67917384e395f16"},  // gemm_plain
    {"f47ce6cc3fcbf1329af2081d44a60eba", "9d2951cea61215d02bb3fc4303e9e2fd"},  // cholesky_blocked
    {"5fcc88b57e1e32ac9ac50a43baec2d1b", "152e04bc9f7358b363428643632441e1"},  // trsm_blocked
});

}  // namespace

std::string stored_hash_of(std::string_view source) {
  std::string hash = hash_of(source);
  const auto* successor = std::ranges::find(successors, hash, &Successor::hash);
  return successor != successors.end() ? std::string(successor->released) : hash;
}

}  // namespace tilefit
