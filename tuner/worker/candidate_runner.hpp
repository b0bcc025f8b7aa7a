// Everything that touches a candidate. It runs in a worker process, as any of it may crash or hang.
#pragma once

#include "kernels/core/choice.hpp"
#include "tuner/measure/ceilings.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/run/outcome.hpp"
#include "tuner/verify/fixture.hpp"
#include "tuner/worker/surveyor.hpp"

namespace tilefit {

// What a candidate's time is held against; 0 where it is not known.
struct Yardsticks {
  double best_seconds = 0;
  double roofline_seconds = 0;
  bool is_baseline = false;  // The default or the incumbent: it gets a time however slow it is.
};

// All throw Error where the driver reports a failure.
class CandidateRunner {
 public:
  // Workers hand each other binaries through the `exchange` folder. Without a `clock`, it takes the best.
  CandidateRunner(std::unique_ptr<ProgrammableDevice> device, const Path& exchange, Clock clock);

  // Does the slow part of building ahead of time, for whichever worker measures.
  Failure compile(const Problem& problem, const Choice& choice, bool is_baseline);

  void load(const Problem& problem);

  // The rest work on the loaded problem.
  void build(const Choice& choice);
  // Verifies the plan that was built last, and only then times it.
  Outcome screen(const Yardsticks& yardsticks);
  Failure check_ragged(const Problem& problem, const Choice& choice);
  std::vector<Samples> final_round(const std::vector<Choice>& choices, RaceLength length);

  // For portfolios; see Surveyor. These need no loaded problem.
  Failure admit(const Choice& choice, const std::vector<Problem>& problems);
  std::vector<double> survey(const Survey& survey);
  Surveyor& surveyor();

  Ceilings ceilings() { return measure_ceilings(compiler_, queue(), stopwatch()); }

 private:
  bool on_cpu() const { return device_->info().kind == DeviceKind::cpu; }
  Queue& queue();
  Failure reject_if_spilling(const Problem& problem, const Choice& choice);
  std::unique_ptr<Plan> plan_for(const Problem& problem, const Choice& choice);
  const Stopwatch& stopwatch();
  Memory workspace();
  OperandPool& pool_for(Type type);
  void enqueue(const Plan& plan, const Operands& operands);
  Sampler sampler_for(const Plan& plan, double least_sample_seconds);
  Failure drop_if_hopeless(double best_seconds);
  void warm_up(const Plan& plan);
  Outcome verify_and_time(double best_seconds);

  std::unique_ptr<ProgrammableDevice> device_;
  std::unique_ptr<Queue> queue_;
  Compiler compiler_;
  Clock clock_;
  int plans_built_ = 0;
  std::optional<Stopwatch> stopwatch_;
  std::unique_ptr<Fixture> fixture_;
  std::optional<Surveyor> surveyor_;
  std::optional<OperandPool> pool_;
  Buffer workspace_;
  WarmUp warm_up_;
  Choice choice_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace tilefit
