#include "tuner/worker/worker.hpp"

#include "base/error.hpp"
#include "tuner/run/budget.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilefit {
namespace {

using Kind = Outcome::Kind;

// For steps that involve no candidate.
constexpr double setup_seconds = 120;

// A screening takes up to this many runs, and a candidate may be this many times slower than the best.
constexpr double runs_times_slowness = 16 * 10;

}  // namespace

Worker::Worker(WorkerSettings settings, DeviceInfo device, Path exchange, std::function<bool()> abandon, Duty duty)
    : settings_(std::move(settings)),
      device_(std::move(device)),
      exchange_(std::move(exchange)),
      abandon_(std::move(abandon)),
      duty_(duty) {}

void Worker::start() {
  if (process_) return;
  loaded_.reset();
  process_.emplace(settings_.command, settings_.variables);
  const Failure failure = ask({{"do", "open"},
                               {"device", device_.id},
                               {"only_compiles", duty_ == Duty::compile},
                               {"identity", identity_text(device_.hardware, device_.software)},
                               {"exchange", exchange_.string()}},
                              setup_seconds);
  if (!failure) return;
  process_.reset();
  fail(Fault::no_device, "a worker cannot open {}: {}", device_.id, failure->detail);
}

Failure Worker::ask(const Message& request, double seconds, Message* reply) {
  start();
  const double deadline = now() + seconds;
  bool abandoned = false;
  std::optional<std::string> line;
  if (process_->channel().send(line_of(request))) {
    line = process_->channel().receive([&] { return !(abandoned = abandon_()) && now() < deadline; });
  }
  Message answer = line ? Message::parse(*line, nullptr, false) : Message();
  if (!answer.is_object()) {
    const bool late = now() >= deadline;
    const std::string ending = process_->end();
    process_.reset();
    if (abandoned) throw Abandoned{};
    if (late)
      return Outcome{Kind::timed_out,
                     fmt::format("'{}' took over {:.1f} s", request.at("do").get<std::string>(), seconds)};
    return Outcome{Kind::crashed, ending};
  }
  if (!answer.contains("outcome")) {
    if (reply != nullptr) *reply = std::move(answer);
    return std::nullopt;
  }
  const Outcome outcome = answer.at("outcome");
  // A failed launch can spoil a context for good, and a wrong kernel may have written over the operands.
  if (outcome.kind == Kind::crashed || outcome.kind == Kind::wrong_answer) process_.reset();
  return outcome;
}

void Worker::load(const Problem& problem) {
  start();
  if (loaded_ == problem) return;
  loaded_.reset();
  if (const Failure failure =
          ask({{"do", "load"}, {"problem", row_of(problem)}}, setup_seconds + operand_bytes(problem) / 1e7)) {
    fail(Fault::out_of_memory, "its operands cannot be made: {}", failure->detail);
  }
  loaded_ = problem;
}

Failure Worker::compile(const Problem& problem, const Choice& choice, bool is_baseline) {
  return ask(
      {{"do", "compile"}, {"problem", row_of(problem)}, {"choice", text_of(choice)}, {"is_baseline", is_baseline}},
      settings_.compile_seconds);
}

Failure Worker::check_ragged(const Problem& problem, const Choice& choice) {
  return ask({{"do", "check"}, {"problem", row_of(problem)}, {"choice", text_of(choice)}},
             settings_.compile_seconds + settings_.run_seconds);
}

Outcome Worker::screen(const Problem& problem, const Choice& choice, const Yardsticks& yardsticks) {
  load(problem);
  if (const Failure failure = ask({{"do", "build"}, {"choice", text_of(choice)}}, settings_.compile_seconds))
    return *failure;
  // With nothing to go by, allow for a device that does one GFLOP/s.
  const bool has_yardstick = yardsticks.best_seconds > 0 && !yardsticks.is_baseline;
  const double usual = has_yardstick ? yardsticks.best_seconds
                       : yardsticks.roofline_seconds > 0
                           ? std::max(yardsticks.best_seconds, 10 * yardsticks.roofline_seconds)
                           : problem.op->flops(problem) / 1e10;
  return ask({{"do", "screen"}, {"yardsticks", yardsticks}}, settings_.run_seconds + runs_times_slowness * usual)
      .value();
}

std::variant<std::vector<Samples>, Outcome> Worker::final_round(const Problem& problem,
                                                                const std::vector<Choice>& choices, RaceLength length,
                                                                double round_seconds) {
  load(problem);
  std::vector<ChoiceText> texts(choices.size());
  std::ranges::transform(choices, texts.begin(), text_of);
  const double seconds =
      settings_.compile_seconds + settings_.run_seconds + length.seconds + 10 * length.least_rounds * round_seconds;
  Message reply;
  if (const Failure failure = ask({{"do", "final"}, {"choices", texts}, {"length", length}}, seconds, &reply))
    return *failure;
  return reply.at("samples").get<std::vector<Samples>>();
}

Failure Worker::admit(const Choice& choice, const std::vector<Problem>& problems) {
  Message rows = Message::array();
  for (const Problem& problem : problems) rows.push_back(row_of(problem));
  return ask({{"do", "admit"}, {"choice", text_of(choice)}, {"problems", rows}},
             settings_.compile_seconds + settings_.run_seconds);
}

std::variant<std::vector<double>, Outcome> Worker::survey(const Survey& survey) {
  Message reply;
  if (const Failure failure = ask({{"do", "survey"}, {"survey", message_of(survey)}},
                                  survey.seconds + settings_.compile_seconds + settings_.run_seconds, &reply))
    return *failure;
  return reply.at("seconds").get<std::vector<double>>();
}

Failure Worker::prepare(const Choice& member, const Problem& family, const Path& cache) {
  return ask({{"do", "prepare"}, {"choice", text_of(member)}, {"problem", row_of(family)}, {"cache", cache.string()}},
             2 * settings_.compile_seconds + settings_.run_seconds);
}

std::variant<Ceilings, Outcome> Worker::ceilings() {
  Message reply;
  if (const Failure failure = ask({{"do", "ceilings"}}, setup_seconds, &reply)) return *failure;
  return reply.at("ceilings").get<Ceilings>();
}

}  // namespace tilefit
