#include "tuner/run/outcome.hpp"

#include <algorithm>
#include <array>

namespace tilefit {
namespace {

constexpr auto names =
    std::to_array<std::string_view>({"measured", "rejected", "build_failed", "wrong_answer", "crashed", "timed_out"});

}  // namespace

std::string_view name_of(Outcome::Kind kind) { return names.at(static_cast<size_t>(kind)); }

std::string describe(const Outcome& failure) { return std::string(name_of(failure.kind)) + ": " + failure.detail; }

Outcome::Kind outcome_kind(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  return found != names.end() ? static_cast<Outcome::Kind>(found - names.begin()) : Outcome::Kind::rejected;
}

}  // namespace tilefit
