// How a trial ends. Failures are data.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tilefit {

struct Outcome {
  enum class Kind { measured, rejected, build_failed, wrong_answer, crashed, timed_out };

  Kind kind = Kind::measured;
  std::string detail;  // Why it failed.
  double seconds = 0;
  double spread = 0;

  bool is_measured() const { return kind == Kind::measured; }
};

// Of a step that a candidate only has to survive: nothing if it did.
using Failure = std::optional<Outcome>;

std::string_view name_of(Outcome::Kind kind);
// "crashed: signal 11".
std::string describe(const Outcome& failure);
// A name from a later release counts as a rejection.
Outcome::Kind outcome_kind(std::string_view name);

}  // namespace tilefit
