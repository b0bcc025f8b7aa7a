#include <algorithm>
#include <cmath>

#include "apps/bench/device_bench.hpp"
#include "apps/commands/commands.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/output/text_output.hpp"
#include "base/text.hpp"
#include "db/store.hpp"
#include "dispatch/select/stored.hpp"
#include "tuner/run/result_store.hpp"

namespace tilefit {
namespace {

void print_table(const Json& rows, const std::vector<Problem>& problems) {
  std::vector<std::string> headings{"device",   "problem",   "origin", "kernel", ">time",   ">spread",
                                    ">GFLOP/s", ">roofline", "bound",  ">error", ">default"};
  std::vector<std::pair<std::string, std::string>> others;  // Where a row has each, and its name.
  for (const char* key : {"peers", "winners_of"}) {
    for (const Json& row : rows) {
      for (const auto& [name, side] : row[key].items()) {
        if (std::ranges::count(others, std::pair<std::string, std::string>(key, name)) > 0) continue;
        headings.push_back(">" + others.emplace_back(key, name).second);
      }
    }
  }
  Table table(headings);
  for (size_t i = 0; i < rows.size(); ++i) {
    const Json& row = rows[i];
    const auto percent = [&](const char* key) {
      return row[key].is_null() ? "-" : format_rate(100 * row[key].get<double>()) + "%";
    };
    std::vector<std::string> cells{
        row["device"],
        describe(problems[i]),
        row["match"] == "nearest" || row["match"] == "model" ? row["match"] : row["origin"],
        row["kernel"],
        format_seconds(row["seconds"]),
        percent("spread"),
        format_rate(row["gflops"]),
        percent("roofline"),
        row["bound"].is_null() ? Json("-") : row["bound"],
        fmt::format("{:.2g}", row["error"].get<double>()),
        row["default_seconds"].is_null()
            ? "failed"
            : format_rate(row["default_seconds"].get<double>() / row["seconds"].get<double>()) + "x"};
    for (const auto& [key, name] : others) {
      const Json side = row[key].value(name, Json());
      cells.push_back(side.is_null() ? "-" : side["ratio"].is_null() ? "failed" : format_rate(side["ratio"]) + "x");
    }
    table.add(std::move(cells));
  }
  table.print();
  if (!rows.empty()) fmt::print("From `default` on, a column is that time over ours: above 1, tilefit is faster.\n");
}

// Infinite if the row has no such peer, or its result is wrong.
double seconds_of_peer(const Json& row, const std::string& name) {
  const Json peer = row["peers"].value(name, Json());
  return !peer.is_null() && peer["error"] <= error_limit ? peer["seconds"].get<double>() : never;
}

// Against the best peer of each row, the faster of cuBLAS and cuBLASLt, and the defaults. A side that no row has is
// null.
Json summary_of(const Json& rows, const std::vector<Problem>& problems) {
  const auto against = [&](const std::function<double(const Json&)>& seconds_in) {
    std::vector<std::pair<double, size_t>> ratios;
    Samples values;
    double log_sum = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const double ratio = seconds_in(rows[i]) / rows[i]["seconds"].get<double>();
      if (!std::isfinite(ratio)) continue;
      ratios.emplace_back(values.emplace_back(ratio), i);
      log_sum += std::log(ratio);
    }
    if (ratios.empty()) return Json();
    const auto [lowest, row] = std::ranges::min(ratios);
    return Json{{"rows", ratios.size()},
                {"mean", std::exp(log_sum / static_cast<double>(ratios.size()))},
                {"median", summarise(values).median},
                {"lowest", lowest},
                {"lowest_problem", describe(problems[row])}};
  };
  const auto best_peer = [](const Json& row) {
    double least = never;
    for (const auto& peer : row["peers"].items()) least = std::min(least, seconds_of_peer(row, peer.key()));
    return least;
  };
  const auto best_cublas = [](const Json& row) {
    return std::min(seconds_of_peer(row, "cublas"), seconds_of_peer(row, "cublaslt"));
  };
  const bool has_both = std::any_of(rows.begin(), rows.end(), [](const Json& row) {
    return row["peers"].contains("cublas") && row["peers"].contains("cublaslt");
  });
  const auto defaults = [](const Json& row) {
    return row["default_seconds"].is_null() ? never : row["default_seconds"].get<double>();
  };
  return {{"rows", rows.size()},
          {"exact", std::count_if(rows.begin(), rows.end(), [](const Json& row) { return row["match"] == "exact"; })},
          {"best_peer", against(best_peer)},
          {"best_cublas", has_both ? against(best_cublas) : Json()},
          {"default", against(defaults)}};
}

void print_summary(const Json& summary) {
  if (summary["rows"] == 0) return;
  for (const auto& [key, name] : {std::pair("best_peer", "each row's best peer"),
                                  {"best_cublas", "the faster of cuBLAS and cuBLASLt"},
                                  {"default", "the defaults"}}) {
    const Json& side = summary[key];
    if (side.is_null()) continue;
    fmt::print("Against {}: mean {}x, median {}x, lowest {}x ({}).\n", name, format_rate(side["mean"]),
               format_rate(side["median"]), format_rate(side["lowest"]), side["lowest_problem"].get<std::string>());
  }
  fmt::print("{} of {} rows had exact winners.\n", summary["exact"].get<int>(), summary["rows"].get<int>());
}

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
      try {
        const auto [row, sides] = bench.measure(
            problem, foreign_winners ? foreign_winners->examined_for(problem) : std::vector<ForeignWinner>{});
        rows.push_back(row);
        problems.push_back(problem);
        tell(fmt::format("{} {}: {}", info.id, describe(problem), format_seconds(row["seconds"])));
        for (const auto& [name, foreign] : row["winners_of"].items()) {
          if (foreign["failure"].is_string())
            warn(fmt::format("the winner of {} is out: {}", name, foreign["failure"].get<std::string>()));
        }
        results.store(info, sides);
        const double error = row["error"];
        require(error <= error_limit, "the result is wrong: its scaled error is {:.3g}", error);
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
    print_json({{"results", rows}, {"summary", summary}});
  } else {
    print_table(rows, problems);
    print_summary(summary);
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
