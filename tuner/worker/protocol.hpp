// What the tuner and its workers say to each other: one JSON object on each line, one reply to each request.
#pragma once

#include <nlohmann/json.hpp>

#include "dispatch/select/stored.hpp"
#include "tuner/worker/candidate_runner.hpp"

namespace tilefit {

namespace db {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProblemRow, op, type, math, m, n, k, batch, attributes)
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChoiceText, kernel, config, children)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, kind, detail, seconds, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Yardsticks, best_seconds, roofline_seconds, is_baseline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RaceLength, least_rounds, most_rounds, seconds, turn_seconds)

using Message = nlohmann::json;

// A survey's runs. Most share their problem with the run before, and then have null for it.
Message message_of(const Survey& survey);
Survey survey_in(const Message& message, const Registry& registry);

// A compiler's log need not be UTF-8.
inline std::string line_of(const Message& message) {
  return message.dump(-1, ' ', false, Message::error_handler_t::replace);
}

}  // namespace tilefit
