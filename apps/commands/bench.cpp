#include <algorithm>
#include <cmath>

#include "apps/bench/contest.hpp"
#include "apps/commands/commands.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "apps/public_calls.hpp"
#include "device/backends.hpp"
#include "device/error.hpp"
#include "tuner/timing_lock.hpp"

namespace tilefit {
namespace {

// JSON has no infinity, and a failed check must not read as null.
double finite(double error) { return std::isfinite(error) ? error : 1e300; }

class DeviceBench {
 public:
  DeviceBench(const Arguments& arguments, const DeviceInfo& info, const LibraryOptions& options, Kernels kernels)
      : device_(open_device(info.id)),
        queue_(device_->make_queue()),
        compiler_(*device_, BinaryCache()),
        calls_(info, *queue_, database_path(arguments), kernels),
        peers_(*device_, *queue_, arguments.list("peers"), options),
        ceilings_(stored_ceilings(arguments, info)) {
    if (!ceilings_.empty()) return;
    const TimingLock lock = TimingLock::for_measuring(info.unit, [] {});
    ceilings_ = measure_ceilings(compiler_, *queue_, Stopwatch::by_host_clock(*queue_));
  }

  const Ceilings& ceilings() const { return ceilings_; }

  Json measure(const Problem& problem) {
    const DeviceInfo& info = device_->info();
    Json row = problem_row(info.id, info.name, problem);
    Fixture fixture(problem, Fixture::Use::time_only, compiler_, *queue_);
    calls_.prepare(problem, row);
    std::vector<Contender> contenders = peers_.contenders(fixture);
    contenders.insert(contenders.begin(), {"tilefit", queue_.get(), [&] { calls_.run(problem, fixture.operands()); },
                                           [&] { fixture.reset_output(); }, [&] { return fixture.error(); }});
    const std::vector<Standing> standings = hold_contest(contenders, fixture.is_in_place(), info);

    const Standing& ours = standings.front();
    if (!ours.failure.empty()) throw Error(Fault::device, ours.failure);
    add_time(row, problem, ours.time.median, ours.time.spread);
    row["error"] = finite(ours.error);
    row["error_limit"] = Fixture::error_limit;
    const std::optional<Roofline> roofline = roofline_of(problem, ceilings_);
    row["roofline"] = roofline ? Json(roofline->seconds / ours.time.median) : Json();
    row["bound"] = roofline ? Json(roofline->bound) : Json();
    row["peers"] = Json::object();
    for (size_t i = 1; i < contenders.size(); ++i) add_peer(row, problem, contenders[i].name, standings[i]);
    return row;
  }

 private:
  // Of a peer's ways to run the problem, the fastest counts.
  void add_peer(Json& row, const Problem& problem, const std::string& name, const Standing& standing) const {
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

  std::unique_ptr<ProgrammableDevice> device_;
  std::unique_ptr<Queue> queue_;
  Compiler compiler_;
  PublicCalls calls_;
  Peers peers_;
  Ceilings ceilings_;
};

void print_table(const Json& rows, const std::vector<Problem>& problems) {
  std::vector<std::string> headings{"device",  "problem",  "origin",    "kernel", ">time",
                                    ">spread", ">GFLOP/s", ">roofline", "bound",  ">error"};
  std::vector<std::string> peers;
  for (const LibraryEntry& entry : known_libraries()) {
    if (std::ranges::none_of(rows, [&](const Json& row) { return row["peers"].contains(entry.name); })) continue;
    headings.push_back(">" + peers.emplace_back(entry.name));
  }
  Table table(headings);
  for (size_t i = 0; i < rows.size(); ++i) {
    const Json& row = rows[i];
    const auto percent = [&](const char* key) {
      return row[key].is_null() ? "-" : format_rate(100 * row[key].get<double>()) + "%";
    };
    std::vector<std::string> cells{row["device"],
                                   describe(problems[i]),
                                   row["match"] == "nearest" ? Json("nearest") : row["origin"],
                                   row["kernel"],
                                   format_seconds(row["seconds"]),
                                   percent("spread"),
                                   format_rate(row["gflops"]),
                                   percent("roofline"),
                                   row["bound"].is_null() ? Json("-") : row["bound"],
                                   fmt::format("{:.2g}", row["error"].get<double>())};
    for (const std::string& peer : peers) {
      cells.push_back(row["peers"].contains(peer) ? format_rate(row["peers"][peer]["ratio"]) + "x" : "-");
    }
    table.add(std::move(cells));
  }
  table.print();
  if (!peers.empty()) fmt::print("A peer's column is its time over ours: above 1, tilefit is faster.\n");
}

ExitStatus run(const Arguments& arguments) {
  const ProblemSelection selection(arguments);
  const Kernels kernels = selected_kernels(arguments, Kernels::own);
  LibraryOptions options;
  for (const std::string& file : arguments.all("clblast-tuning")) options.clblast.push_back(read_clblast_tuning(file));
  for (const std::string& name : arguments.list("peers")) {
    require(name == "none" || std::ranges::count(known_libraries(), name, &LibraryEntry::name) > 0,
            "this build knows no peer '{}'", name);
  }

  ExitStatus status = exit_done;
  Json rows = Json::array();
  std::vector<Problem> problems;
  for (const DeviceInfo& info : selected_devices(arguments)) {
    DeviceBench bench(arguments, info, options, kernels);
    for (const auto& [problem, calls] : selection.workload_for(info, bench.ceilings())) {
      try {
        rows.push_back(bench.measure(problem));
        problems.push_back(problem);
        fmt::print(stderr, "{} {}: {}\n", info.id, describe(problem), format_seconds(rows.back()["seconds"]));
        const double error = rows.back()["error"];
        require(error <= Fixture::error_limit, "the result is wrong: its scaled error is {:.3g}", error);
      } catch (const std::runtime_error& error) {
        warn(fmt::format("{} {}: {}", info.id, describe(problem), error.what()));
        status = exit_failed;
      }
    }
  }
  arguments.has("json") ? print_json({{"results", rows}}) : print_table(rows, problems);
  return status;
}

}  // namespace

Command bench_command() {
  return {
      "bench",
      "Times the library's calls beside every peer that it finds, and checks the results\n"
      "It never tunes, and changes no database.",
      "tilefit bench --device gpu --shape 4096 --trans NN,NT",
      problem_options(
          {{"peers", "LIST", "Of cublas, cusolver, clblast and openblas, or none; by default all that are found", true},
           {"clblast-tuning", "FILE", "A result of CLBlast's own tuner, for CLBlast to use; repeatable", true}}),
      run};
}

}  // namespace tilefit
