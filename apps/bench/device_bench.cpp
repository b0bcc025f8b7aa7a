#include "apps/bench/device_bench.hpp"

#include <cmath>
#include <span>

#include "apps/output/text_output.hpp"
#include "device/backends.hpp"
#include "dispatch/select/stored.hpp"
#include "tuner/measure/delay.hpp"
#include "tuner/run/timing_lock.hpp"

namespace tilefit {
namespace {

// JSON has no infinity, and a failed check must not read as null.
double finite(double error) { return std::isfinite(error) ? error : 1e300; }

// Empty if its time counts.
std::string fault_of(const BenchResult& result) {
  return !result.failure.empty() || result.error <= error_limit
             ? result.failure
             : fmt::format("its scaled error is {:.3g}", result.error);
}

// A problem's result as the sides join it: the row that is printed, and the records that are stored.
class Scorecard {
 public:
  Scorecard(const Problem& problem, Json row, const BenchResult& ours)
      : problem_(problem), seconds_(ours.time.median), result_{std::move(row)} {
    Json& own = result_.row;
    is_stored_ =
        fault_of(ours).empty() && !find_variant(built_in_variants(), own["kernel"].get<std::string>())->is_library();
    record("ours", own["origin"], ours,
           fmt::format("{} {} {}", own["kernel"].get<std::string>(), own["config"].dump(), own["children"].dump()));
    if (!is_stored_) return;
    db::BenchmarkRow& match = result_.sides.emplace_back(db::BenchmarkRow{row_of(problem_), "match", ""});
    match.detail = own["match"];
    if (own["predicted_seconds"].is_null()) return;
    match.seconds = own["predicted_seconds"].get<double>();
    match.ratio = *match.seconds / seconds_;
  }

  void add_default(const BenchResult& result) {
    result_.row["default_seconds"] = fault_of(result).empty() ? Json(result.time.median) : Json();
    result_.row["default_spread"] = fault_of(result).empty() ? Json(result.time.spread) : Json();
    record("default", "", result, "");
  }

  void add_foreign_winner(const ForeignWinner& foreign, const BenchResult& result) {
    const db::WinnerRow& stored = foreign.winner->row;
    const std::string fault = fault_of(result);
    const auto unless_failed = [&](double value) { return fault.empty() ? Json(value) : Json(); };
    Json& side = result_.row["winners_of"][foreign.name];
    add_choice(side, {stored.choice.kernel, stored.choice.config, stored.choice.children}, stored.origin);
    side["seconds"] = unless_failed(result.time.median);
    side["ratio"] = unless_failed(result.time.median / seconds_);
    side["spread"] = unless_failed(result.time.spread);
    side["failure"] = fault.empty() ? Json() : Json(fault);
    record("guest", foreign.name, result, stored.choice.kernel);
  }

  void add_peer(const std::string& name, const std::string& version, const BenchResult& result) {
    result_.row["peers"][name] = {{"seconds", result.time.median},
                                  {"ratio", result.time.median / seconds_},
                                  {"spread", result.time.spread},
                                  {"error", finite(result.error)},
                                  {"version", version}};
    record("peer", name, result, version);
  }

  const DeviceBench::Result& result() const { return result_; }

 private:
  void record(const char* role, const std::string& name, const BenchResult& result, const std::string& detail) {
    if (!is_stored_) return;
    const std::string fault = fault_of(result);
    const double seconds = result.time.median;
    result_.sides.push_back(fault.empty()
                                ? db::BenchmarkRow{row_of(problem_), role, name, seconds, seconds / seconds_, detail}
                                : db::BenchmarkRow{row_of(problem_), role, name, {}, {}, fault});
  }

  Problem problem_;
  double seconds_;
  DeviceBench::Result result_;
  bool is_stored_ = false;
};

// Of a peer's ways to run the problem, the fastest counts, and a wrong one only if none is right.
std::map<std::string, BenchResult> fastest_ways(const Problem& problem, std::span<const Contender> ways,
                                                std::span<const BenchResult> results) {
  const auto rank = [](const BenchResult& way) { return std::pair(!fault_of(way).empty(), way.time.median); };
  std::map<std::string, BenchResult> fastest;
  for (size_t i = 0; i < ways.size(); ++i) {
    const std::string& name = ways[i].name;
    const BenchResult& way = results[i];
    if (!fault_of(way).empty()) warn(fmt::format("{} fails on {}: {}", name, describe(problem), fault_of(way)));
    if (way.failure.empty() && (!fastest.contains(name) || rank(way) < rank(fastest[name]))) fastest[name] = way;
  }
  return fastest;
}

}  // namespace

DeviceBench::DeviceBench(const DeviceInfo& info, const Settings& settings, Ceilings ceilings)
    : device_(open_device(info.id)),
      queue_(device_->make_queue()),
      compiler_(*device_, BinaryCache()),
      calls_(info, *queue_, settings.database, settings.kernels),
      defaults_(info, *queue_),
      peers_(*device_, *queue_, settings.peers, settings.options),
      ceilings_(std::move(ceilings)) {
  if (!ceilings_.empty()) return;
  const TimingLock lock = TimingLock::for_measuring(info, warn);
  ceilings_ = measure_ceilings(compiler_, *queue_, Stopwatch::by_host_clock(*queue_));
}

std::optional<DeviceTiming> DeviceBench::timing_for(const Problem& problem) {
  const DeviceInfo& info = device_->info();
  if (info.kind == DeviceKind::cpu) return std::nullopt;
  if (!stopwatch_) stopwatch_ = device_stopwatch(compiler_, *queue_);
  if (!OperandPool::serves(problem, info)) return DeviceTiming{*stopwatch_};
  if (!pool_ || pool_->type() != problem.type) pool_.emplace(compiler_, *queue_, problem.type);
  return DeviceTiming{*stopwatch_,
                      [this, problem, layouts = layouts_for(problem)] { return pool_->next(problem, layouts); }};
}

DeviceBench::Result DeviceBench::measure(const Problem& problem, const std::vector<ForeignWinner>& foreign_winners) {
  const DeviceInfo& info = device_->info();
  Json row = problem_row(info.id, info.name, problem);
  Fixture fixture(problem, Check::timing, compiler_, *queue_);
  calls_.prepare(problem, row);

  std::vector<Contender> contenders{
      contender_on(fixture, "tilefit", *queue_, [&](const Operands& x) { calls_.run(problem, x); })};
  Json untuned_row = row;
  if (row["origin"] != "default" || !row["children"].empty()) defaults_.prepare(problem, untuned_row);
  const auto is_same = [&](const char* key) { return row[key] == untuned_row[key]; };
  if (!std::ranges::all_of(std::array{"kernel", "config", "children"}, is_same)) {
    contenders.push_back(
        contender_on(fixture, "default", *queue_, [&](const Operands& x) { defaults_.run(problem, x); }));
  }
  const size_t first_foreign = contenders.size();
  for (const ForeignWinner& foreign : foreign_winners) {
    if (!foreign.failure.empty()) continue;
    const Choice choice = choice_of(built_in_variants(), foreign.winner->row.choice);
    contenders.push_back(
        contender_on(fixture, foreign.name, *queue_, *device_, build_plan(choice, problem, {compiler_})));
  }
  std::ranges::move(peers_.contenders(fixture), std::back_inserter(contenders));
  const std::vector<BenchResult> results =
      time_side_by_side(contenders, fixture.is_in_place(), info, timing_for(problem));

  const BenchResult& ours = results.front();
  if (!ours.failure.empty()) throw Error(Fault::device, ours.failure);
  add_time(row, problem, ours.time.median, ours.time.spread);
  row["error"] = finite(ours.error);
  row["error_limit"] = error_limit;
  const std::optional<Roofline> roofline = roofline_of(problem, ceilings_);
  row["roofline"] = roofline ? Json(roofline->seconds / ours.time.median) : Json();
  row["bound"] = roofline ? Json(roofline->bound) : Json();
  row["peers"] = Json::object();
  row["winners_of"] = Json::object();

  Scorecard card(problem, std::move(row), ours);
  const BenchResult& untuned = results[first_foreign - 1];
  card.add_default(untuned);
  if (&untuned != &ours && !fault_of(untuned).empty())
    warn(fmt::format("the default fails on {}: {}", describe(problem), fault_of(untuned)));
  size_t next = first_foreign;
  for (const ForeignWinner& foreign : foreign_winners)
    card.add_foreign_winner(foreign,
                            foreign.failure.empty() ? results[next++] : BenchResult{.failure = foreign.failure});
  for (const auto& [name, result] :
       fastest_ways(problem, std::span(contenders).subspan(next), std::span(results).subspan(next)))
    card.add_peer(name, peers_.version_of(name), result);
  return card.result();
}

}  // namespace tilefit
