#include <algorithm>

#include "apps/bench/device_bench.hpp"
#include "apps/commands/commands.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/output/bench_output.hpp"
#include "apps/output/text_output.hpp"
#include "base/text.hpp"
#include "db/store.hpp"
#include "dispatch/select/stored.hpp"
#include "tuner/run/result_store.hpp"

namespace tilefit {
namespace {

DeviceBench::Settings settings_of(const Arguments& arguments) {
  DeviceBench::Settings settings{database_path(arguments), selected_kernels(arguments, Kernels::own),
                                 arguments.list("peers")};
  for (const std::string& file : arguments.all("clblast-tuning"))
    settings.options.clblast.push_back(read_clblast_tuning(file));
  for (const std::string& name : settings.peers) {
    require(name == "none" || find_library(name) != nullptr, "this build knows no peer '{}'", name);
  }
  return settings;
}

// The results are printed anyway, so a database that cannot be written is no failure.
class Results {
 public:
  // Stores nothing without a path. The file is opened, or made, for the first results.
  explicit Results(Path database) : database_(std::move(database)) {}

  void store(const DeviceInfo& device, const std::vector<db::BenchmarkRow>& sides) {
    if (database_.empty() || sides.empty()) return;
    try {
      if (!store_) store_.emplace(db::Store::open_for_writing(database_, wait_aloud(database_, warn)));
      store_->add_benchmarks(row_of(device), sides);
    } catch (const db::Error& error) {
      warn(fmt::format("the results are not stored in {}: {}", database_.string(), error.what()));
      database_.clear();
    }
  }

 private:
  Path database_;
  std::optional<db::Store> store_;
};

ExitStatus run(const Arguments& arguments) {
  const ProblemSelection selection(arguments);
  const DeviceBench::Settings settings = settings_of(arguments);
  const Size drawn = arguments.integer("random", 0, 1, 100000);
  const auto seed = static_cast<std::uint64_t>(arguments.integer("seed", 0, 0, INT64_MAX));
  require(drawn > 0 || !arguments.has("seed"), "--seed is for --random");
  require(drawn == 0 || !selection.names_problems(),
          "--random draws its own problems; leave out --shape and --workload");
  const std::vector<std::string> others = arguments.all("winners-of");
  const Catalog catalog =
      load_catalog(database_paths(arguments), !others.empty() && wants_builtin(environment("TILEFIT_BUILTIN")));
  for (const std::string& selector : others) {
    require(std::ranges::any_of(catalog.winners, StoredDeviceFilter({selector}),
                                [](const Winner& winner) { return winner.row.device; }),
            "no stored winner is of a device like '{}'; `tilefit show --builtin` lists them", printable(selector));
  }
  Results results(arguments.has("no-store") ? Path() : settings.database);

  ExitStatus status = exit_done;
  Json rows = Json::array();
  std::vector<Problem> problems;
  std::vector<WorkloadTotal> totals;
  for (const DeviceInfo& info : selected_devices(arguments)) {
    std::optional<ForeignWinners> foreign_winners;
    if (!others.empty() && foreign_winners.emplace(catalog, others, info).empty()) continue;
    DeviceBench bench(info, settings, catalog.ceilings_of(info));
    const bool takes_common = foreign_winners && !selection.names_problems() && drawn == 0;
    const Workload workload = takes_common ? foreign_winners->common_problems()
                              : drawn > 0  ? selection.random_workload(info, drawn, seed)
                                           : selection.workload_for(info, bench.ceilings());
    for (const auto& [problem, calls] : workload) {
      if (takes_common && !selection.includes(problem)) continue;
      WorkloadTotal& total = total_for(totals, info.id);
      ++total.untimed_rows;
      try {
        const auto [row, sides] = bench.measure(
            problem, foreign_winners ? foreign_winners->examined_for(problem) : std::vector<ForeignWinner>{});
        rows.push_back(row);
        rows.back()["calls"] = calls;
        problems.push_back(problem);
        tell(fmt::format("{} {}: {}", info.id, describe(problem), format_seconds(row["seconds"])));
        for (const auto& [name, foreign] : row["winners_of"].items()) {
          if (foreign["failure"].is_string())
            warn(fmt::format("the winner of {} is out: {}", name, foreign["failure"].get<std::string>()));
        }
        results.store(info, sides);
        const double error = row["error"];
        require(error <= error_limit, "the result is wrong: its scaled error is {:.3g}", error);
        if (row["default_seconds"].is_null()) continue;
        total.add(calls, seconds_of_default(row), row["seconds"]);
        --total.untimed_rows;
      } catch (const std::runtime_error& error) {
        warn(fmt::format("{} {}: {}", info.id, describe(problem), error.what()));
        status = exit_failed;
      }
    }
  }
  if (!others.empty() && rows.empty() && status == exit_done) {
    fail(Fault::invalid_argument,
         "no other device here has tuned a problem that --winners-of has; tune one, or name problems with --shape");
  }
  const Json summary = summary_of(rows, problems);
  if (arguments.has("json")) {
    print_json({{"results", rows}, {"summary", summary}, {"totals", json_of(totals)}});
  } else {
    print_table(rows, problems);
    print_summary(summary);
    print_totals(totals, "with the defaults");
  }
  return status;
}

}  // namespace

Command bench_command() {
  return {"bench",
          "Times the library's calls beside every peer that it finds, and checks the results\n"
          "It never tunes. The results are stored in the database, for `report`.",
          "tilefit bench --device gpu --shape 4096 --trans NN,NT",
          problem_options(
              {{"peers", "LIST",
                "Of cublas, cublaslt, cusolver, clblast and openblas, or none; by default all that are found", true},
               {"clblast-tuning", "FILE", "A result of CLBlast's own tuner, for CLBlast to use; repeatable", true},
               {"winners-of", "DEVICE",
                "Also time the winners of this other device, which need not be present; repeatable", true},
               {"random", "COUNT", "So many random GEMMs, or problems of --op, instead of --shape or --workload"},
               {"seed", "NUMBER", "Of those"},
               {"no-store", "", "Leave the database as it is"}}),
          run};
}

}  // namespace tilefit
