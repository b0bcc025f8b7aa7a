#include "apps/commands/tune.hpp"

#include <csignal>

#include "apps/commands/commands.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/portfolio_output.hpp"
#include "apps/output/progress.hpp"
#include "apps/output/text_output.hpp"
#include "apps/output/tune_output.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "dispatch/select/catalog.hpp"
#include "kernels/core/portfolio.hpp"
#include "tuner/run/shard.hpp"

namespace tilefit {
namespace {

std::atomic<double>& interrupted_at() {
  static constinit std::atomic<double> moment = never;
  return moment;
}

// After the drivers are loaded, as some install handlers of their own. Timeouts and launchers often signal a process
// twice at once; a signal that comes later ends it on the spot, and loses only the final round.
void stop_gently_on_signals() {
  struct sigaction action {};
  action.sa_handler = [](int) {
    double first = never;
    if (!interrupted_at().compare_exchange_strong(first, now()) && now() - first > 0.2) std::_Exit(exit_interrupted);
  };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
}

// Job arrays count from 0 or from 1, so N/N is 0/N.
Shard selected_shard(const Arguments& arguments) {
  const std::string text = arguments.text("shard").value_or("1/1");
  const std::vector<std::string_view> parts = split(text, '/');
  const Size index = parse_integer(parts.front()).value_or(-1);
  const Size count = parts.size() == 2 ? parse_integer(parts.back()).value_or(0) : 0;
  require(count >= 1 && index >= 0 && index <= count,
          "--shard is '{}'; give I/N, with I from 1 to N or from 0 to N - 1", printable(text));
  return {index % count, count};
}

ExitStatus conclude(const TuneReport& report) {
  bool failed = !report.failures.empty();
  size_t unreached = 0;
  size_t minor = 0;
  for (const std::string& failure : report.failures) warn(failure);
  for (const TuneResult& result : report.results) {
    if (!result.failure.empty())
      warn(fmt::format("{} {}: {}", result.device.id, describe(result.problem), result.failure));
    failed = failed || !result.failure.empty();
    if (!result.winner && result.failure.empty() && result.exemption == Exemption::none) ++unreached;
    if (result.exemption == Exemption::minor) ++minor;
  }
  size_t unmade = 0;
  bool is_prepared = true;
  for (const PortfolioResult& result : report.portfolios) {
    if (!result.failure.empty())
      warn(fmt::format("{} {}: {}", result.device.id, describe_family(result.family), result.failure));
    failed = failed || !result.failure.empty();
    if (result.members == 0 && result.failure.empty()) ++unmade;
    is_prepared = is_prepared && (result.is_prepared || result.members == 0);
  }
  if (!is_prepared) warn("not all of the portfolios' kernels are in the cache; `tilefit prepare` puts them there");
  if (interrupted_at() != never) {
    warn("interrupted; all finished trials are stored, and the same command continues from them");
    return exit_interrupted;
  }
  if (unreached > 0 && !failed) {
    warn(fmt::format("the budget ended before {} of {} problems had a final round; run again to continue", unreached,
                     report.results.size()));
  }
  if (unmade > 0 && !failed) {
    warn(fmt::format("the budget ended before {} of {} portfolios were made; run again, or for longer", unmade,
                     report.portfolios.size()));
  }
  const size_t all = report.results.size() + report.portfolios.size();
  if (all == 0 && !failed) warn("this shard has no problems");
  return failed || (all > 0 && minor + unreached + unmade == all) ? exit_failed : exit_done;
}

ExitStatus run(const Arguments& arguments) {
  if (arguments.has("mpi")) {
    std::vector<std::string> command{"tilefit-mpi", "tune"};
    command.insert(command.end(), arguments.words().begin(), arguments.words().end());
    become_neighbour(command);
    fail(Fault::unsupported, "cannot start tilefit-mpi: {}; it is built only where CMake finds MPI",
         system_error_text());
  }
  const ProblemSelection problems(arguments);
  const Shard shard = selected_shard(arguments);
  TuneSettings settings = tune_settings(arguments);
  settings.follows_calls = problems.counts_calls();
  settings.measures_crossovers = !arguments.has("shard");  // An export does not carry them.
  settings.workload = [&](const DeviceInfo& device, const Ceilings& ceilings) {
    return share_of(problems.beside_portfolios(device, ceilings), shard);
  };
  settings.families = [&](const DeviceInfo& device) { return share_of_families(problems.families_for(device), shard); };
  return print_report(tune_with_progress(selected_devices(arguments), settings), arguments);
}

}  // namespace

TuneSettings tune_settings(const Arguments& arguments) {
  TuneSettings settings{.database = writable_database_path(arguments),
                        .other_databases = {environment("TILEFIT_SITE_DB")},
                        .builtin = wants_builtin(environment("TILEFIT_BUILTIN")),
                        .cache = default_cache_path(),
                        .budget_seconds = arguments.duration("budget"),
                        .interrupted_at = &interrupted_at(),
                        .strategy = selected_strategy(arguments),
                        .seed = static_cast<std::uint64_t>(arguments.integer("seed", 0, 0, INT64_MAX)),
                        .kernels = kernels_of_application(arguments),
                        .retry_failures = arguments.has("retry"),
                        .jobs = static_cast<int>(arguments.integer("jobs", 0, 1, 256)),
                        .worker = own_workers()};
  if (const std::optional<double> seconds = arguments.duration("compile-timeout"))
    settings.worker.compile_seconds = *seconds;
  return settings;
}

TuneReport tune_with_progress(const std::vector<DeviceInfo>& devices, TuneSettings settings) {
  stop_gently_on_signals();
  ProgressDisplay display(settings.started, settings.budget_seconds);
  settings.progress = [&](const TuneProgress& progress) { display.update(progress); };
  settings.warn = [&](const std::string& text) { display.warning(text); };
  return tune(devices, settings);
}

ExitStatus print_report(const TuneReport& report, const Arguments& arguments) {
  if (arguments.has("json")) {
    Json rows = Json::array();
    for (const TuneResult& result : report.results) rows.push_back(json_of(result));
    Json portfolios = Json::array();
    for (const PortfolioResult& result : report.portfolios) portfolios.push_back(json_of(result));
    print_json({{"results", rows}, {"portfolios", portfolios}, {"totals", json_of(totals_of(report.results))}});
  } else {
    print_table(report.results);
    if (!report.results.empty() && !report.portfolios.empty()) fmt::print("\n");
    if (!report.portfolios.empty()) print_table(report.portfolios);
    print_gains(report.portfolios);
    print_totals(totals_of(report.results), "before this run");
  }
  return conclude(report);
}

Command tune_command() {
  return {"tune",
          "Tunes each device, and stores the results\n"
          "Without --shape or --workload, it makes portfolios of kernels that serve GEMM and Cholesky in any shape,\n"
          "and tunes some sizes that they leave out. Stop it at any time: running it again continues.",
          "tilefit tune --device gpu --type f32,f64 --shape 4096 --shape 4096x16x4096 --budget 90s",
          problem_options(
              {{"budget", "TIME",
                "For the whole run, such as 90s, 5m or 1h. Without it, a run ends when more search stops "
                "paying, within 10 minutes for each device"},
               {"seed", "NUMBER", "Of the search"},
               strategy_option(),
               {"mpi", "", "Under mpirun or srun: the ranks divide the problems, and rank 0 writes the database"},
               {"shard", "I/N", "Only this part of the problems, for job arrays; import the databases afterwards"},
               {"jobs", "COUNT", "Processes that compile for each device"},
               {"compile-timeout", "TIME", "After which a build counts as hung; 60s by default"},
               {"retry", "", "Let candidates that failed in earlier runs be tried again"}}),
          run};
}

}  // namespace tilefit
