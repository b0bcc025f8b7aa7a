// The tuner's side of a worker process: a CandidateRunner with deadlines. A crash or a hang is an outcome like any
// other, and the next request gets a fresh process.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <variant>

#include "tuner/worker/candidate_runner.hpp"
#include "tuner/worker/process.hpp"

namespace tilefit {

struct WorkerSettings {
  std::vector<std::string> command;  // Starts a program that calls serve_tuner.
  std::vector<std::string> variables = all_variables();
  double compile_seconds = 60;  // The longest that a build may take.
  double run_seconds = 10;      // A run may take this much longer than its problem's size explains.
};

// Use it from one thread. Every call may throw Abandoned, and throws Error if the device cannot be opened.
class Worker {
 public:
  enum class Duty { measure, compile };

  // `abandon` is asked many times a second during each wait.
  Worker(WorkerSettings settings, DeviceInfo device, Path exchange, std::function<bool()> abandon,
         Duty duty = Duty::measure);

  // Opens the device, which the first request would do otherwise.
  void start();

  Failure compile(const Problem& problem, const Choice& choice, bool is_baseline);
  Failure check_ragged(const Problem& problem, const Choice& choice);

  // Makes the problem's operands, which the next two would do otherwise. All three throw Error if that fails.
  void load(const Problem& problem);
  Outcome screen(const Problem& problem, const Choice& choice, const Yardsticks& yardsticks);
  // `round_seconds` is the sum of the choices' times.
  std::variant<std::vector<Samples>, Outcome> final_round(const Problem& problem, const std::vector<Choice>& choices,
                                                          RaceLength length, double round_seconds);

  // For portfolios; see Surveyor.
  Failure admit(const Choice& choice, const std::vector<Problem>& problems);
  std::variant<std::vector<double>, Outcome> survey(const Survey& survey);
  Failure prepare(const Choice& member, const Problem& family, const Path& cache);

  std::variant<Ceilings, Outcome> ceilings();

 private:
  Failure ask(const nlohmann::json& request, double seconds, nlohmann::json* reply = nullptr);

  WorkerSettings settings_;
  DeviceInfo device_;
  Path exchange_;
  std::function<bool()> abandon_;
  Duty duty_;
  std::optional<ChildProcess> process_;
  std::optional<Problem> loaded_;
};

}  // namespace tilefit
