#include "apps/cluster/coordinator.hpp"

#include "db/connection.hpp"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& to, const std::optional<T>& value) { to = value ? json(*value) : json(); }
  static void from_json(const json& from, std::optional<T>& value) {
    value = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
};

namespace tilefit {
namespace db {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceRow, vendor, model, architecture, compute_units, backend, driver, compiler,
                                   name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChoiceRow, kernel, config, children, source_hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRow, version, strategy, seed, budget_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrialRow, choice, stage, outcome, seconds, spread, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LibraryRow, name, seconds, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WinnerRow, device, problem, choice, origin, seconds, spread, default_seconds,
                                   library)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(QuarantineRow, device, problem, choice, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemberRow, choice, weights)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PortfolioRow, device, family, origin, gain, lowest_gain, test_shapes, members)
}  // namespace db

void to_json(Message& to, const Problem& problem) { to = row_of(problem); }
void from_json(const Message& from, Problem& problem) { problem = problem_of(from); }
void to_json(Message& to, const Choice& choice) { to = text_of(choice); }
void from_json(const Message& from, Choice& choice) { choice = parse_choice(built_in_variants(), from); }
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunStart, run, winners, quarantine, ceilings, portfolios)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredTrials, trials, candidates, elsewhere)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WeightedProblem, problem, calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, id, name)  // All that a report shows.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Champion, choice, seconds, spread, default_seconds, library, before_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TuneResult, device, problem, trials, winner, failure, calls, exemption,
                                   predicted_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PortfolioResult, device, family, trials, members, gain, lowest_gain, test_shapes,
                                   is_new, is_prepared, failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TuneReport, portfolios, results, failures)

Message Coordinator::answer(const Message& request) {
  try {
    return {{"result", carry_out(request.at("do"), request.at("with"))}};
  } catch (const db::Error& error) {
    return {{"error", error.what()}};
  }
}

Message Coordinator::carry_out(const std::string& verb, const Message& arguments) {
  const Message& first = arguments.at(0);
  if (verb == "set_portfolio") {
    result_store_->set_portfolio(first);
    return {};
  }
  const Message& second = arguments.at(1);
  if (verb == "begin_run") return result_store_->begin_run(first, second);
  if (verb == "recall") return result_store_->recall(first, second);
  if (verb == "set_ceilings") result_store_->set_ceilings(first, second);
  if (verb == "add_trial") result_store_->add_trial(first, second, arguments.at(2));
  if (verb == "promote") result_store_->promote(first, second, arguments.at(2));
  const std::scoped_lock lock(mutex_);
  if (verb == "agree_on") return workloads_.try_emplace(first.get<std::string>(), second).first->second;
  if (verb == "hand_in") {
    reports_[first.get<int>()] = second;
    handed_in_.notify_all();
  }
  return {};
}

TuneReport Coordinator::report_of(int ranks) {
  std::unique_lock lock(mutex_);
  handed_in_.wait(lock, [&] { return std::ssize(reports_) == ranks; });
  TuneReport all;
  for (const auto& [rank, report] : reports_) all.add(report);
  return all;
}

template <class... Values>
Message CoordinatorClient::call(const char* verb, const Values&... values) {
  Message reply = ask_({{"do", verb}, {"with", Message::array({Message(values)...})}});
  if (reply.contains("error")) throw db::Error(reply["error"].get<std::string>());
  return std::move(reply["result"]);
}

RunStart CoordinatorClient::begin_run(const db::DeviceRow& device, const db::RunRow& run) {
  return call("begin_run", device, run);
}
StoredTrials CoordinatorClient::recall(const db::DeviceRow& device, const db::ProblemRow& problem) {
  return call("recall", device, problem);
}
void CoordinatorClient::set_ceilings(const db::DeviceRow& device, const Ceilings& ceilings) {
  call("set_ceilings", device, ceilings);
}
void CoordinatorClient::add_trial(db::Id run, const db::ProblemRow& problem, const db::TrialRow& trial) {
  call("add_trial", run, problem, trial);
}
void CoordinatorClient::promote(db::Id run, const db::WinnerRow& winner, const std::vector<db::TrialRow>& final_round) {
  call("promote", run, winner, final_round);
}
void CoordinatorClient::set_portfolio(const db::PortfolioRow& portfolio) { call("set_portfolio", portfolio); }
Workload CoordinatorClient::agree_on(const std::string& kind, const Workload& proposed) {
  return call("agree_on", kind, proposed);
}
void CoordinatorClient::hand_in(int rank, const TuneReport& report) { call("hand_in", rank, report); }

}  // namespace tilefit
