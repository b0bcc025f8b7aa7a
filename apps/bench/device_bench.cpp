#include "apps/bench/device_bench.hpp"

#include <cmath>

#include "apps/output/text_output.hpp"
#include "device/backends.hpp"
#include "dispatch/stored.hpp"
#include "tuner/timing_lock.hpp"

namespace tilefit {
namespace {

// JSON has no infinity, and a failed check must not read as null.
double finite(double error) { return std::isfinite(error) ? error : 1e300; }

// Empty if its time counts.
std::string fault_of(const Standing& standing) {
  return !standing.failure.empty() || standing.error <= Fixture::error_limit
             ? standing.failure
             : fmt::format("its scaled error is {:.3g}", standing.error);
}

void add_guest(Json& row, const Guest& guest, const Standing& standing) {
  const db::WinnerRow& stored = guest.winner->row;
  const std::string fault = fault_of(standing);
  const auto unless_failed = [&](double value) { return fault.empty() ? Json(value) : Json(); };
  Json& side = row["winners_of"][guest.name];
  add_choice(side, {stored.choice.kernel, stored.choice.config, stored.choice.children}, stored.origin);
  side["seconds"] = unless_failed(standing.time.median);
  side["ratio"] = unless_failed(standing.time.median / row["seconds"].get<double>());
  side["spread"] = unless_failed(standing.time.spread);
  side["failure"] = fault.empty() ? Json() : Json(fault);
}

std::vector<db::BenchmarkRow> sides_of(const Problem& problem, const Json& row) {
  const std::string kernel = row["kernel"];
  if (find_variant(built_in_variants(), kernel)->is_library() || row["error"] > Fixture::error_limit) return {};
  std::vector<db::BenchmarkRow> sides;
  const auto add = [&](const char* role, const std::string& name, const Json& seconds, const std::string& detail) {
    db::BenchmarkRow& side = sides.emplace_back(db::BenchmarkRow{row_of(problem), role, name, {}, {}, detail});
    if (seconds.is_null()) return;
    side.seconds = seconds.get<double>();
    side.ratio = *side.seconds / row["seconds"].get<double>();
  };
  add("ours", row["origin"], row["seconds"], kernel + " " + row["config"].dump() + " " + row["children"].dump());
  add("default", "", row["default_seconds"], "");
  for (const auto& [name, peer] : row["peers"].items()) {
    const bool is_right = peer["error"] <= Fixture::error_limit;
    add("peer", name, is_right ? peer["seconds"] : Json(), is_right ? peer["version"] : Json("its result is wrong"));
  }
  for (const auto& [name, guest] : row["winners_of"].items())
    add("guest", name, guest["seconds"], guest["failure"].is_null() ? guest["kernel"] : guest["failure"]);
  return sides;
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
  const TimingLock lock = TimingLock::for_measuring(info.unit, [] {});
  ceilings_ = measure_ceilings(compiler_, *queue_, Stopwatch::by_host_clock(*queue_));
}

DeviceBench::Result DeviceBench::measure(const Problem& problem, const std::vector<Guest>& guests) {
  const DeviceInfo& info = device_->info();
  Json row = problem_row(info.id, info.name, problem);
  Fixture fixture(problem, Fixture::Use::time_only, compiler_, *queue_);
  calls_.prepare(problem, row);

  std::vector<Contender> contenders{
      contender_on(fixture, "tilefit", *queue_, [&] { calls_.run(problem, fixture.operands()); })};
  if (row["origin"] != "default") {
    Json unused;
    defaults_.prepare(problem, unused);
    contenders.push_back(
        contender_on(fixture, "default", *queue_, [&] { defaults_.run(problem, fixture.operands()); }));
  }
  const size_t first_guest = contenders.size();
  for (const Guest& guest : guests) {
    if (!guest.failure.empty()) continue;
    const Choice choice = choice_of(built_in_variants(), guest.winner->row.choice);
    contenders.push_back(
        contender_on(fixture, guest.name, *queue_, *device_, build_plan(choice, problem, {compiler_})));
  }
  std::ranges::move(peers_.contenders(fixture), std::back_inserter(contenders));
  const std::vector<Standing> standings = hold_contest(contenders, fixture.is_in_place(), info);

  const Standing& ours = standings.front();
  if (!ours.failure.empty()) throw Error(Fault::device, ours.failure);
  add_time(row, problem, ours.time.median, ours.time.spread);
  row["error"] = finite(ours.error);
  row["error_limit"] = Fixture::error_limit;
  const std::optional<Roofline> roofline = roofline_of(problem, ceilings_);
  row["roofline"] = roofline ? Json(roofline->seconds / ours.time.median) : Json();
  row["bound"] = roofline ? Json(roofline->bound) : Json();
  const Standing& untuned = standings[first_guest - 1];
  row["default_seconds"] = fault_of(untuned).empty() ? Json(untuned.time.median) : Json();
  if (&untuned != &ours && !fault_of(untuned).empty())
    warn(fmt::format("the default fails on {}: {}", describe(problem), fault_of(untuned)));

  row["peers"] = Json::object();
  row["winners_of"] = Json::object();
  size_t next = first_guest;
  for (const Guest& guest : guests)
    add_guest(row, guest, guest.failure.empty() ? standings[next++] : Standing{.failure = guest.failure});
  for (; next < contenders.size(); ++next) add_peer(row, problem, contenders[next].name, standings[next]);
  return {row, sides_of(problem, row)};
}

// Of a peer's ways to run the problem, the fastest counts.
void DeviceBench::add_peer(Json& row, const Problem& problem, const std::string& name, const Standing& standing) const {
  if (!standing.failure.empty())
    return warn(fmt::format("{} cannot run {}: {}", name, describe(problem), standing.failure));
  if (!(standing.error <= Fixture::error_limit)) {
    warn(fmt::format("{} has a scaled error of {:.3g} on {}", name, standing.error, describe(problem)));
  }
  const double seconds = standing.time.median;
  if (row["peers"].contains(name) && row["peers"][name]["seconds"] < seconds) return;
  row["peers"][name] = {{"seconds", seconds},
                        {"ratio", seconds / row["seconds"].get<double>()},
                        {"spread", standing.time.spread},
                        {"error", finite(standing.error)},
                        {"version", peers_.version_of(name)}};
}

}  // namespace tilefit
