#include "apps/sharing.hpp"

#include "base/error.hpp"
#include "dispatch/select/stored.hpp"

namespace tilefit {
namespace {

// Empty if there is none.
std::string fault_of(const Choice& choice) {
  if (choice.variant->is_library()) return "a library cannot be a winner";
  for (size_t i = 0; i < choice.config.size(); ++i) {
    const Axis& axis = choice.variant->axes()[i];
    if (!axis.has(choice.config[i])) {
      return fmt::format("its {} is outside the space of {}", axis.name, choice.variant->name());
    }
  }
  for (const auto& [role, child] : choice.children) {
    if (std::string fault = fault_of(child); !fault.empty()) return fault;
  }
  return "";
}

}  // namespace

db::Appraisal appraise(const db::WinnerRow& winner) {
  try {
    const Choice choice = choice_of(built_in_variants(), winner.choice);
    if (choice.variant->op() != problem_of(winner.problem).op) return {true, "its kernel is for another operation"};
    return {true, fault_of(choice)};
  } catch (const Error&) {
    return {.is_known = false};
  }
}

void print_tally(const db::Tally& tally, bool as_json, std::string_view added) {
  constexpr std::array fates{"added", "replaced", "kept", "skipped"};
  Json rows = Json::array();
  for (const auto& [heading, count] : tally) {
    const auto& [what, fate, reason] = heading;
    const char* name = fates.at(static_cast<size_t>(fate));
    rows.push_back(
        {{"what", what}, {"fate", name}, {"count", count}, {"reason", reason.empty() ? Json() : Json(reason)}});
    if (as_json) continue;
    fmt::print("{} {}{} {}{}{}\n", count, what, count == 1 ? "" : "s", fate == db::Fate::added ? added : name,
               reason.empty() ? "" : ": ", reason);
  }
  if (as_json) print_json({{"results", rows}});
}

}  // namespace tilefit
