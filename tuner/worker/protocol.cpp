#include "tuner/worker/protocol.hpp"

namespace tilefit {

// A config goes as its values: both ends are the same program, and its text would take as long as its timing.
Message message_of(const Survey& survey) {
  Message runs = Message::array();
  const Problem* previous = nullptr;
  for (const auto& [problem, align, choice, calls] : survey.runs) {
    runs.push_back({previous != nullptr && *previous == problem ? Message() : Message(row_of(problem)), align,
                    choice.variant->name(), choice.config, calls});
    previous = &problem;
  }
  return {{"runs", std::move(runs)}, {"seconds", survey.seconds}};
}

Survey survey_in(const Message& message, const Registry& registry) {
  Survey survey{.seconds = message.at("seconds")};
  for (const Message& run : message.at("runs")) {
    const Variant* variant = find_variant(registry, run.at(2).get<std::string>());
    require(variant != nullptr, "a worker has no kernel {}", run.at(2).dump());
    survey.runs.push_back(
        {run.at(0).is_null() ? survey.runs.back().problem : problem_of(run.at(0).get<db::ProblemRow>()),
         run.at(1),
         {variant, run.at(3).get<Config>()},
         run.at(4)});
  }
  return survey;
}

}  // namespace tilefit
