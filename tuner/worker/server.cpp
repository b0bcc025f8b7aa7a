#include "tuner/worker/server.hpp"

#include "base/error.hpp"
#include "device/backends.hpp"
#include "tuner/worker/process.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilefit {
namespace {

Message reply_with(const Failure& failure) { return failure ? Message{{"outcome", *failure}} : Message::object(); }

Message answer(const Message& request, const Registry& registry, Clock clock, std::optional<CandidateRunner>& runner) {
  const std::string verb = request.at("do");
  const auto problem = [&] { return problem_of(request.at("problem").get<db::ProblemRow>()); };
  const auto choice = [&] { return parse_choice(registry, request.at("choice").get<ChoiceText>()); };

  if (verb == "open") {
    const std::string id = request.at("device");
    std::unique_ptr<ProgrammableDevice> device = request.at("only_compiles") ? open_compiler(id) : open_device(id);
    const DeviceInfo& info = device->info();
    require(identity_text(info.hardware, info.software) == request.at("identity"), "{} is now another device", info.id);
    runner.emplace(std::move(device), request.at("exchange").get<std::string>(), clock);
  } else if (verb == "load") {
    runner->load(problem());
  } else if (verb == "build") {
    runner->build(choice());
  } else if (verb == "compile") {
    return reply_with(runner->compile(problem(), choice(), request.at("is_baseline")));
  } else if (verb == "check") {
    return reply_with(runner->check_ragged(problem(), choice()));
  } else if (verb == "screen") {
    return reply_with(runner->screen(request.at("yardsticks")));
  } else if (verb == "admit") {
    std::vector<Problem> problems;
    for (const Message& row : request.at("problems")) problems.push_back(problem_of(row.get<db::ProblemRow>()));
    return reply_with(runner->admit(choice(), problems));
  } else if (verb == "survey") {
    return {{"seconds", runner->survey(survey_in(request.at("survey"), registry))}};
  } else if (verb == "prepare") {
    runner->surveyor().prepare(choice(), problem(), request.at("cache").get<std::string>(), registry);
  } else if (verb == "final") {
    std::vector<Choice> choices;
    for (const Message& text : request.at("choices")) choices.push_back(parse_choice(registry, text.get<ChoiceText>()));
    return {{"samples", runner->final_round(choices, request.at("length"))}};
  } else {
    require(verb == "ceilings", "a worker cannot '{}'", verb);
    return {{"ceilings", runner->ceilings()}};
  }
  return Message::object();
}

Outcome::Kind kind_of(Fault fault) {
  if (fault == Fault::unsupported) return Outcome::Kind::rejected;
  return fault == Fault::build ? Outcome::Kind::build_failed : Outcome::Kind::crashed;
}

}  // namespace

void serve_tuner(const Registry& registry, Clock clock) {
  Channel channel = connect_to_parent();
  std::optional<CandidateRunner> runner;
  while (const std::optional<std::string> line = channel.receive()) {
    Message reply;
    try {
      reply = answer(Message::parse(*line), registry, clock, runner);
    } catch (const Error& error) {
      reply = reply_with(Outcome{kind_of(error.fault()), error.what()});
    } catch (const std::exception& error) {
      reply = reply_with(Outcome{Outcome::Kind::crashed, error.what()});
    }
    if (!channel.send(line_of(reply))) return;
  }
}

}  // namespace tilefit
